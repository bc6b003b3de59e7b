"""The data type of a column, and the reasons to exclude a column from the features."""

from enum import Enum, StrEnum


class ColumnKind(StrEnum):
    """The inferred data type of a column."""

    NUMBER = "number"
    NUMBER_PAIR = "two numbers"
    DATE = "date"
    TIME_OF_DAY = "time of day"
    CATEGORY = "category"
    TEXT = "text"

    @property
    def is_quantitative(self) -> bool:
        """Whether the parsed values are ordered quantities."""
        return self not in (ColumnKind.CATEGORY, ColumnKind.TEXT)


class ExclusionReason(Enum):
    """Why a column is not a feature. The values are shown in ``Comparison.dropped_columns``."""

    EMPTY = "empty"
    CONSTANT = "constant"
    IDENTIFIER = "identifier"
    GROUP_COLUMN = "names the case"
    TIME_COLUMN = "gives the time"
    RARE_CATEGORIES = "too few samples per category"
    REQUESTED = "as asked"

    @property
    def is_identifier(self) -> bool:
        """Whether the column helps to identify a sample, and so is copied to the predictions."""
        return self not in (
            ExclusionReason.EMPTY,
            ExclusionReason.CONSTANT,
            ExclusionReason.REQUESTED,
        )
