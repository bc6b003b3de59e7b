from lberlib.comparison._tables.kinds import ExclusionReason


def test_only_columns_that_help_to_identify_a_sample_count_as_identifiers():
    assert {reason for reason in ExclusionReason if reason.is_identifier} == {
        ExclusionReason.IDENTIFIER,
        ExclusionReason.GROUP_COLUMN,
        ExclusionReason.TIME_COLUMN,
        ExclusionReason.RARE_CATEGORIES,
    }
