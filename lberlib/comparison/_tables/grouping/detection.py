"""Choose the column that identifies each row's group."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pandas as pd

from lberlib._model_selection.groups import GroupedLabels
from lberlib._model_selection.row_patterns import encode_row_patterns
from lberlib._utils.labels import EncodedLabels
from lberlib._utils.types import FloatArray, IndexArray
from lberlib.comparison._tables import headings
from lberlib.comparison._tables.columns import ParsedColumn
from lberlib.comparison._tables.counting import count_unique
from lberlib.comparison._tables.grouping.keys import (
    GroupKeys,
    KeySource,
    generate_candidate_keys,
    join_name_keys,
    make_group_keys,
)
from lberlib.comparison._tables.grouping.roles import Role, judge_role
from lberlib.comparison._tables.grouping.similarity import (
    MAX_CATEGORY_LEVELS,
    MIN_KEY_COVERAGE,
    Similarity,
    SimilarityScorer,
)
from lberlib.comparison._tables.identifiers import judge_column
from lberlib.comparison._tables.kinds import ExclusionReason
from lberlib.comparison._tables.options import ColumnOptions
from lberlib.comparison._tables.problems import Problem
from lberlib.comparison._tables.sources.table import Table


class Grouping(NamedTuple):
    """The keys that form the groups, and what stands in the way of using them."""

    keys: GroupKeys
    role: Role
    problems: tuple[Problem, ...] = ()

    def format_note(self) -> str:
        """Return the sentences that tell the user about a detected grouping."""
        return (
            f"Rows that share {self.keys.format_source()} were treated as one group and kept in "
            f"one fold; it has {self.keys.n_groups:,} values. If another column identifies the "
            "patient, name it in groups=."
        )


class _NameEvidence(IntEnum):
    """Why a column seems to identify groups whatever the other columns hold, weakest first."""

    RECURRING_IDENTIFIER = 1
    ID_NAME = 2
    PERSON_ID_NAME = 3


class _NamedCandidate(NamedTuple):
    """The keys of an identifier whose values recur."""

    keys: GroupKeys
    evidence: _NameEvidence

    @property
    def is_complete(self) -> bool:
        """Whether nearly every row has a key of its own, and not that of the row above."""
        is_filled_down = self.keys.source is KeySource.VALUE_ABOVE
        return not is_filled_down and _compute_coverage(self.keys.values) >= MIN_KEY_COVERAGE

    @property
    def score(self) -> tuple[_NameEvidence, bool, int]:
        """A sort key. Fewer groups win, and a row with no key is a group of its own."""
        n_blank_keys = int(np.count_nonzero(np.isnan(self.keys.values)))
        return self.evidence, self.is_complete, -(self.keys.n_groups + n_blank_keys)


class _Candidate(NamedTuple):
    """Keys whose groups are similar."""

    keys: GroupKeys
    role: Role
    similarity: Similarity

    @property
    def score(self) -> tuple[bool, float]:
        """A sort key. A patient's income explains as much as the patient's number."""
        return self.role is Role.IDENTIFIER, self.similarity.explained_variance


def find_grouping(
    table: Table,
    columns: list[ParsedColumn],
    labels: EncodedLabels,
    row_indices: IndexArray,
    options: ColumnOptions,
) -> Grouping | None:
    """Return the grouping by the column in ``options``, or else the likeliest one, or None.

    Only the rows in ``row_indices`` are evidence, so that duplicates do not look like groups.
    """
    if options.is_independent:
        return None
    scorer = SimilarityScorer(columns, labels, row_indices)
    if options.group is not None:
        column = next(column for column in columns if column.name == options.group)
        keys = make_group_keys(column)
        return Grouping(keys, Role.IDENTIFIER, _find_blank_key_problems(table, keys, scorer))

    ungrouped_labels = GroupedLabels.from_groups(labels.take_rows(row_indices), False)
    named_candidates = []
    other_keys = []
    for keys in (*generate_candidate_keys(column) for column in columns):
        if evidence := _find_name_evidence(keys, ungrouped_labels, row_indices):
            named_candidates.append(_NamedCandidate(keys, evidence))
        else:
            other_keys.append(keys)
    candidates = [
        candidate
        for candidate in _measure_candidates(other_keys, scorer)
        if not _is_kept_category(candidate, options)
    ]
    if (candidates or named_candidates) and _are_distinct_people(columns):
        # Neither a measurement nor an incomplete identifier can then reveal a patient.
        candidates = [
            c for c in candidates if c.role is Role.IDENTIFIER or c.keys.source is KeySource.DAY
        ]
        named_candidates = [c for c in named_candidates if c.is_complete]

    best = max(candidates, key=lambda candidate: candidate.score, default=None)
    # Of two named candidates that tie, the last wins.
    named = max(reversed(named_candidates), key=lambda candidate: candidate.score, default=None)
    if named is not None and (best is None or not _is_superseded(named, best)):
        problems = _find_blank_key_problems(table, named.keys, scorer)
        return Grouping(named.keys, Role.IDENTIFIER, problems)
    has_identifier = best is not None and best.role is Role.IDENTIFIER
    if not has_identifier and (name_keys := _find_recurring_names(columns, row_indices)):
        return Grouping(name_keys, Role.IDENTIFIER)
    return None if best is None else _resolve_doubt(best, candidates, options)


def _measure_candidates(all_keys: list[GroupKeys], scorer: SimilarityScorer) -> list[_Candidate]:
    """Return a candidate for each of the keys whose groups are similar."""
    candidates = []
    for keys in all_keys:
        if similarity := scorer.measure_similarity(keys):
            role = judge_role(keys, similarity)
            # Pasted rows share every measurement, which does not make one of them a group key.
            if role is Role.IDENTIFIER or scorer.without_duplicates.measure_similarity(keys):
                candidates.append(_Candidate(keys, role, similarity))
    return candidates


def _find_name_evidence(
    keys: GroupKeys, ungrouped_labels: GroupedLabels, row_indices: IndexArray
) -> _NameEvidence | None:
    """Return the evidence if the column is an identifier in its own right, and its keys recur."""
    column = keys.column
    if not column.is_discrete or keys.source is KeySource.PARTIAL_VALUE:
        return None
    is_named = headings.is_id_name(column.name)
    # Row numbers recur if tables were concatenated, which says nothing about dependence.
    if headings.is_row_number_name(column.name):
        return None
    if not is_named:
        if keys.source is KeySource.VALUE_ABOVE or column.has_distinct_texts():
            return None
        if judge_column(column, ungrouped_labels, row_indices) is not ExclusionReason.IDENTIFIER:
            return None
    values = keys.values[row_indices]
    n_keys = np.count_nonzero(~np.isnan(values))
    n_groups = keys.n_groups
    has_recurring_keys = 1 < n_groups < n_keys
    if headings.is_person_id_name(column.name):
        is_partly_filled = n_groups > 1 and n_keys < MIN_KEY_COVERAGE * len(values)
        return _NameEvidence.PERSON_ID_NAME if has_recurring_keys or is_partly_filled else None
    if not has_recurring_keys or _compute_coverage(column.keys) < MIN_KEY_COVERAGE:
        return None
    if is_named:
        return _NameEvidence.ID_NAME if n_groups > MAX_CATEGORY_LEVELS else None
    # A counter that restarts in each class recurs too, but never within a class.
    pair_ids = encode_row_patterns([values, ungrouped_labels.labels.codes])[~np.isnan(values)]
    if headings.is_personal_detail_name(column.name) or pd.Index(pair_ids).is_unique:
        return None
    return _NameEvidence.RECURRING_IDENTIFIER


def _are_distinct_people(columns: list[ParsedColumn]) -> bool:
    """Return whether a person's identifier differs in every row."""
    return any(
        headings.is_person_id_name(column.name) and count_unique(column.keys) == len(column.keys)
        for column in columns
    )


def _find_recurring_names(columns: list[ParsedColumn], row_indices: IndexArray) -> GroupKeys | None:
    """Return the people's names as keys if some recur, and no identifier tells the people apart."""
    if any(headings.is_person_id_name(column.name) for column in columns):
        return None
    keys = join_name_keys(columns)
    if keys is None or _compute_coverage(keys.values) < MIN_KEY_COVERAGE:
        return None
    n_keys = np.count_nonzero(~np.isnan(keys.values[row_indices]))
    return keys if MAX_CATEGORY_LEVELS < keys.n_groups < n_keys else None


def _is_kept_category(candidate: _Candidate, options: ColumnOptions) -> bool:
    """Return whether the caller answered that a doubtful column is a real category."""
    column = candidate.keys.column
    is_category = candidate.role is Role.DOUBTFUL and not column.kind.is_quantitative
    return is_category and column.name in options.kept


def _resolve_doubt(
    best: _Candidate, candidates: list[_Candidate], options: ColumnOptions
) -> Grouping:
    """Apply the caller's answer about a doubtful column, or else ask for one."""
    column = best.keys.column
    name = column.name
    if best.role is not Role.DOUBTFUL:
        return Grouping(best.keys, best.role)
    if name in options.dropped or name == options.time:
        return Grouping(best.keys, Role.IDENTIFIER)
    if name in options.kept:
        return Grouping(best.keys, Role.FEATURE)
    description = (
        f"Rows that share a value of {name!r} resemble each other, as one patient's visits do. If "
        f"{name!r} identifies the patient, pass groups={name!r}; if another column does, name that."
    )
    if column.kind.is_quantitative:
        advice = "If it is a measurement, keep it: rows that share it will still share a fold."
        problem = Problem(f"{description} {advice}", keep=[name])
    else:
        doubtful_names = [
            candidate.keys.column.name
            for candidate in candidates
            if candidate.role is Role.DOUBTFUL and not candidate.keys.column.kind.is_quantitative
        ]
        advice = (
            "Only if it is a category, whose values new patients will share with these, pass "
            f"keep={[*options.kept, *doubtful_names]!r} instead."
        )
        problem = Problem(f"{description} {advice}", groups=name)
    return Grouping(best.keys, Role.DOUBTFUL, (problem,))


def _find_blank_key_problems(
    table: Table, keys: GroupKeys, scorer: SimilarityScorer
) -> tuple[Problem, ...]:
    """Return a problem if many rows have no key, unless they resemble the row above that has."""
    if _compute_coverage(keys.column.keys) >= MIN_KEY_COVERAGE:
        return ()
    if keys.source is KeySource.VALUE_ABOVE and scorer.measure_similarity(keys):
        return ()
    blank_indices = np.flatnonzero(np.isnan(keys.column.keys))
    description = (
        f"Column {keys.column.name!r} identifies the groups, but {len(blank_indices):,} rows have "
        f"no value in it: {table.format_rows(blank_indices)}. Fill them in, with one value for "
        "all the rows of a patient."
    )
    return (Problem(description),)


def _is_superseded(named: _NamedCandidate, candidate: _Candidate) -> bool:
    """Return whether the named groups are nested in the candidate's, as admissions in patients."""
    keys, evidence = named
    if evidence is _NameEvidence.PERSON_ID_NAME:
        return False
    if evidence is _NameEvidence.ID_NAME and candidate.role is not Role.IDENTIFIER:
        return False
    outer_keys = candidate.keys.values
    is_nested = pd.Series(outer_keys).groupby(keys.values).nunique().max() <= 1
    return bool(is_nested and candidate.keys.n_groups < keys.n_groups)


def _compute_coverage(keys: FloatArray) -> float:
    return float(np.mean(~np.isnan(keys)))
