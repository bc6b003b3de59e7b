"""``compare``: cross-validate the candidates on a table, rank them, and fit the best."""

from collections.abc import Mapping
from functools import partial

from joblib import parallel_config
lazy from tqdm import tqdm

from lberlib._model_selection.resampling import draw_seed
from lberlib._utils.labels import EncodedLabels
from lberlib._utils.progress import make_progress_bar
from lberlib._utils.threads import limit_blas_threads, protect_warning_filters
from lberlib._utils.types import Classifier, ClassProportions, Seed
from lberlib.comparison import _summary
from lberlib.comparison._candidates import Candidate, make_candidates
from lberlib.comparison._cross_validation import N_FOLDS, CrossValidation, Predictions
from lberlib.comparison._learners import Learners, make_learners
from lberlib.comparison._pipeline import fit_final_pipeline
from lberlib.comparison._result import Comparison
from lberlib.comparison._result_tables import make_out_of_fold_table, make_ranking_table
from lberlib.comparison._selection import Selection, select_model
from lberlib.comparison._tables.dataset import prepare_dataset
from lberlib.comparison._tables.options import (
    ColumnName,
    ColumnNames,
    ColumnOptions,
    GroupsColumn,
    NaValues,
)
from lberlib.comparison._tables.sources.files import TableSource, open_table
from lberlib.comparison._tables.target import match_label, match_prevalence_labels
from lberlib.comparison._training_rows import TrainingRows
from lberlib.evaluation._inner_folds import warn_about_ungrouped_folds
from lberlib.losses import BaseLoss, LossLike, check_loss
from lberlib.losses._label_shift import LabelShift
from lberlib.metrics._confusion import ConfusionMatrix


def compare(
    frame: TableSource,
    target: ColumnName,
    *,
    groups: GroupsColumn = None,
    time: str | None = None,
    models: Mapping[str, Classifier] | None = None,
    prevalence: ClassProportions | None = None,
    keep: ColumnNames = (),
    drop: ColumnNames = (),
    na_values: NaValues = None,
    sheet: str | None = None,
    loss: LossLike = "ber",
    random_state: Seed = None,
    n_jobs: int | None = -1,
) -> Comparison:
    """Rank models on a raw table by five-fold cross-validation, and fit the best.

    The best is the average of four models, unless another beats it by over a standard error.
    A model that cannot be fitted is skipped with a note; if none is left, the error gives every
    reason. The SMOTE baseline needs imbalanced-learn, and without it is left out with a note.

    Where a value cannot be read, or a guess could change the result, one ``ValueError`` lists
    every such column with its values and rows, and ends with the arguments that resolve them.

    Parameters
    ----------
    frame : DataFrame or path
        A pandas or polars data frame, or a CSV, workbook, Stata, SAS or Parquet file. It may hold
        text, dates and missing values.
    target : str
        The column to predict. Every class needs at least five groups.
    groups : str or False, default None
        The column that identifies each row's group, such as its patient. None looks for one, and
        False declares the rows independent. A group, or a row and its duplicates, is never split
        between folds.
    time : str, default None
        A column of dates or numbers. Each test fold is then later than its training rows.
    models : dict of {name: classifier}, default None
        Your own classifiers. They get the same folds and the same encoded, scaled matrix, and
        like ours are calibrated and decide by ``loss``. One with no ``predict_proba`` is shown
        as a baseline.
    prevalence : {label: proportion}, default None
        The class proportions in deployment. None means those of the table.
    keep : str or list of str, default ()
        Columns to use as they are, although one looks like an identifier or has a value like 999.
        Naming the target accepts each of its labels as a class.
    drop : str or list of str, default ()
        Columns not to use.
    na_values : list or {column: list}, default None
        Further values that mean "missing", such as ``[999, "??"]``, in every column or by column.
        They apply to new rows too. A row whose label is missing is left out.
    sheet : str, default None
        The sheet of a workbook. None finds the one that has the target, and raises if several do.
    loss : loss, default "ber"
        What the models minimise, and are ranked by: "ber", "zero_one", {label: weight}, a matrix,
        ``Costs``, ``Sensitivity``, ``FMeasure`` or ``GMean``. Under ``Sensitivity`` they are ranked
        by false positive rate, and one that misses the target out of fold comes after all that
        reach it. With ``time``, the first fold has no earlier scores to set a threshold by, and
        predicts every row as positive.
    random_state : int, Generator or RandomState, default None
        Seeds the folds and the models.
    n_jobs : int, default -1
        The number of threads; -1 is one per core, and None is one.

    Returns
    -------
    result : :class:`~lberlib.comparison.Comparison`
        The ranking, the fitted model and the BER to expect of it.

    Examples
    --------
    Here the average stays first, because no model beats it by a standard error:

    >>> from lberlib import compare, datasets
    >>> file = datasets.path("haberman")  # any CSV file or workbook
    >>> result = compare(file, "survival_status", random_state=0)
    >>> result.table[["model", "ber"]].head(3).round(1)
                 model  ber
    0   average, L_BER  0.3
    1    forest, L_BER  0.3
    2  Gaussian, L_BER  0.3
    >>> import pandas as pd
    >>> new = pd.DataFrame({"age": [45], "operation_year": [65], "positive_nodes": [14]})
    >>> result.predict(new).decision.tolist()
    ['positive']
    """
    user_models = _validate_user_models(models)
    seed = draw_seed(random_state)
    with make_progress_bar("compare: reading the table") as progress_bar, limit_blas_threads():
        table = open_table(frame, [target], sheet=sheet)
        options = ColumnOptions.from_arguments(
            table, target, groups=groups, time=time, keep=keep, drop=drop, na_values=na_values
        )
        dataset = prepare_dataset(table, options, min_class_size=N_FOLDS)
        cross_validation = CrossValidation(dataset, seed)
        labels = dataset.grouped_labels.labels
        prevalence = _validate_prevalence(prevalence, labels)
        loss = _validate_loss(loss, prevalence, cross_validation)

        progress_bar.set_description_str("compare: trying the models")
        learners = _fit_learners(cross_validation, user_models, n_jobs, progress_bar)
        candidates = make_candidates(loss, prevalence, user_models, learners.keys())
        predictions = {
            candidate: cross_validation.predict_out_of_fold(candidate) for candidate in candidates
        }
        selected, selection = _select_candidate(cross_validation, predictions, loss, prevalence)

        progress_bar.set_description_str("compare: fitting the best")
        with parallel_config("threading", n_jobs=n_jobs), protect_warning_filters():
            model = fit_final_pipeline(selected, learners, cross_validation)

    confusion = ConfusionMatrix.from_codes(
        cross_validation.tested_labels.labels, predictions[selected].codes
    )
    return Comparison(
        table=make_ranking_table(cross_validation, predictions, selected, loss, prevalence),
        model=model,
        expected=selection.expected_ber,
        beats_runner_up=selection.beats_runner_up,
        beats_chance=selection.beats_chance,
        out_of_fold=make_out_of_fold_table(cross_validation, predictions, selected, table),
        columns={name: parser.kind.value for name, parser in dataset.schema.column_parsers.items()},
        dropped_columns={name: reason.value for name, reason in dataset.excluded_columns.items()},
        dropped_rows=dataset.dropped_row_indices.tolist(),
        groups=dataset.group_column,
        n_copies=dataset.n_duplicates,
        remarks=_summary.make_remarks(cross_validation, loss, confusion, selection.expected_ber),
        _exclusion_note=_summary.format_exclusions(dataset, table),
        _training_rows=TrainingRows.from_features(
            dataset.features, dataset.grouped_labels.group_ids
        ),
    )


def _validate_user_models(models: Mapping[str, Classifier] | None) -> Mapping[str, Classifier]:
    """Return ``models``, or an empty dict for None; raise unless it maps names to estimators."""
    if not models:
        return {}
    if isinstance(models, Mapping) and all(hasattr(m, "get_params") for m in models.values()):
        return models
    raise ValueError(
        f'models must be a dict of estimators, such as {{"svm": SVC()}}; got {models!r}.'
    )


def _validate_prevalence(
    prevalence: ClassProportions | None, labels: EncodedLabels
) -> ClassProportions | None:
    """Return ``prevalence`` with its labels spelt as in the table; raise if it is invalid."""
    if prevalence is None:
        return None
    matched = match_prevalence_labels(prevalence, labels.classes)
    return LabelShift(labels.classes, labels.count_classes(), matched).prevalence


def _validate_loss(
    loss: LossLike, prevalence: ClassProportions | None, cross_validation: CrossValidation
) -> BaseLoss:
    """Return the loss with its labels spelt as in the table; raise now if it would fail later."""
    labels = cross_validation.dataset.grouped_labels.labels
    matched = check_loss(loss).map_labels(partial(match_label, classes=labels.classes))
    matched.compute_risk(ConfusionMatrix.from_codes(labels, labels.codes), prevalence)
    tested = cross_validation.tested_labels
    matched.check_validation_size(tested.labels, tested.compute_effective_sizes())
    return matched


def _fit_learners(
    cross_validation: CrossValidation,
    user_models: Mapping[str, Classifier],
    n_jobs: int | None,
    progress_bar: tqdm,
) -> Learners:
    """Cross-validate every learner, and return the unfitted ones that did not fail."""
    grouped_labels = cross_validation.dataset.grouped_labels
    if grouped_labels.has_repeats:
        warn_about_ungrouped_folds(user_models)
    learners = make_learners(grouped_labels.labels, cross_validation.folds, user_models)
    # The final fit is counted as one more fold.
    progress_bar.reset(total=len(learners) * (len(cross_validation.folds) + 1))
    with protect_warning_filters():
        for _ in cross_validation.fit_learners(learners, n_jobs):
            progress_bar.update()
    return {
        learner_id: learner
        for learner_id, learner in learners.items()
        if learner_id not in cross_validation.failures
    }


def _select_candidate(
    cross_validation: CrossValidation,
    predictions: Mapping[Candidate, Predictions],
    loss: BaseLoss,
    prevalence: ClassProportions | None,
) -> tuple[Candidate, Selection]:
    """Select among the candidates that are not baselines; raise if there is none."""
    eligible = [candidate for candidate in predictions if not candidate.is_baseline]
    if not eligible:
        failure_notes = _summary.format_failures(cross_validation.failures)
        raise ValueError("\n".join(["No model is left to choose.", *failure_notes]))
    predicted_codes = [predictions[candidate].codes for candidate in eligible]
    selection = select_model(
        predicted_codes, cross_validation.tested_labels, loss, prevalence, cross_validation.seed
    )
    return eligible[selection.model_index], selection
