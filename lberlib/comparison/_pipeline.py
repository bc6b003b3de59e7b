"""The fitted model that ``compare`` returns."""

from functools import partial

from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from lberlib._utils.types import Label
from lberlib.comparison._candidates import Candidate
from lberlib.comparison._cross_validation import CrossValidation
from lberlib.comparison._encoding import make_encoder
from lberlib.comparison._learners import Learners
from lberlib.comparison._tables.new_rows import parse_features
from lberlib.comparison._tables.schema import TableSchema
from lberlib.comparison._tables.target import match_label
from lberlib.evaluation._inner_folds import clone_with_group_folds
from lberlib.models import MinimumRiskClassifier


class TablePipeline(Pipeline):  # type: ignore[misc]
    """A pipeline whose steps parse a raw table, encode it and classify it."""

    @property
    def schema(self) -> TableSchema:
        """How the first step reads a table."""
        schema: TableSchema = self["read"].kw_args["schema"]
        return schema

    def threshold(self, label: Label) -> float:
        """Return the probability above which this one of two labels is predicted."""
        return float(self["classify"].threshold(match_label(label, self.classes_)))


def fit_final_pipeline(
    candidate: Candidate, learners: Learners, cross_validation: CrossValidation
) -> TablePipeline:
    """Fit a candidate on all samples, and calibrate it on its out-of-fold posteriors."""
    dataset = cross_validation.dataset
    seed = cross_validation.seed
    parser = FunctionTransformer(parse_features, kw_args={"schema": dataset.schema})
    parser.set_output(transform="default")
    encoder = make_encoder(dataset.column_kinds, seed)
    classifier = MinimumRiskClassifier(
        candidate.make_estimator(learners), candidate.loss, prevalence=candidate.prevalence
    )
    classifier.fit_with_posteriors(
        encoder.fit_transform(dataset.features),
        dataset.grouped_labels.labels,
        cross_validation.collect_out_of_fold(candidate, cross_validation.tested_rows),
        partial(clone_with_group_folds, grouped_labels=dataset.grouped_labels, seed=seed),
    )
    return TablePipeline([("read", parser), ("encode", encoder), ("classify", classifier)])
