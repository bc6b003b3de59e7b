"""The result of ``compare``."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import pandas as pd
lazy from matplotlib.axes import Axes

from lberlib._utils.types import ClassProportions, Label
from lberlib._utils.validation import validate_positive_prevalence
from lberlib.comparison import _display, _summary
from lberlib.comparison._pipeline import TablePipeline
from lberlib.comparison._predictions import format_for_workbook, predict_table
from lberlib.comparison._result_tables import format_probability_column, undo_label_shift
from lberlib.comparison._tables.new_rows import open_new_table
from lberlib.comparison._tables.sources.files import TableSource
from lberlib.comparison._tables.target import match_label
from lberlib.comparison._training_rows import TrainingRows
from lberlib.comparison._workbooks import check_output_path, write_workbook
from lberlib.evaluation import Report
from lberlib.evaluation._report import compute_report
from lberlib.losses._label_shift import LabelShift
from lberlib.metrics._intervals import IntervalEstimate


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The result of :func:`lberlib.compare`.

    Printed, it shows its notes, its predictors and the main columns of its table. A notebook adds
    the plot.

    Attributes
    ----------
    table : DataFrame
        A row per model, with the selected one first, then by ``cv_risk``, and baselines last.
        Every rate was counted on out-of-fold predictions. The columns are:

        - ``model``: the model's name.
        - ``risk``: the empirical risk under the loss.
        - ``ber``, ``ber_low``, ``ber_high``: the BER, and the 95% interval of a fixed model with
          these counts.
        - ``err``, ``err_<label>``: the error rate, overall and for each class.
        - ``calibration``: the expected calibration error.
        - ``seconds``: the time to fit and predict one fold.
        - ``cv_risk``: ``risk`` at the ``prevalence`` given, by which models are ranked.
        - ``baseline``: whether the model is only there for comparison, and never selected.
    model : Pipeline
        The first model, refitted on all rows and calibrated. It takes a raw table and,
        unlike ``predict``, raises for a cell that it cannot read. With two classes,
        ``model.threshold(label)`` is the probability above which it predicts that label.
    expected : named tuple of (value, low, high)
        The BER to expect of ``model`` on new data, corrected for its selection, with a 95%
        interval.
    beats_runner_up : bool
        Whether the first model's risk is significantly lower than the second's. That is judged by
        the interval of :func:`lberlib.ber_difference`, with the errors weighted as ``loss`` weights
        them. False if there was no other model to select.
    beats_chance : bool
        Whether the first model is significantly better than one that ignores the features.
    out_of_fold : DataFrame
        A row per tested row, under the table's own index. The columns are:

        - ``label``: the true class.
        - ``fold``: the fold that tested the row, from 0.
        - ``case``: the row's group, as a number.
        - ``decision``, ``p_<label>``: the first model's decision, and its probability of each
          class.
        - ``decision: <model>``: each model's decision.
        - ``row``: for a file, the row's number as a spreadsheet shows it.
    columns : dict of {str: str}
        How each column that was used was parsed: as "number", "two numbers", "date",
        "time of day", "category" or "text".
    dropped_columns : dict of {str: str}
        Why each other column was excluded.
    dropped_rows : list of int
        The indices, from 0, of the rows that had no target or were totals.
    groups : str or None
        The column that identifies each row's group, if one was given or detected.
    n_copies : int
        The number of duplicate or near-duplicate rows. Each shares its original's fold.
    remarks : list of str
        Further sentences, such as on target leakage or on a model that was skipped. They are part
        of ``notes``.

    Examples
    --------
    >>> from lberlib import compare, datasets
    >>> file = datasets.path("haberman")
    >>> result = compare(file, "survival_status", random_state=0)
    >>> value, low, high = result.expected
    >>> round(value, 1), round(high - low, 1)
    (0.3, 0.2)
    >>> result.beats_chance, result.beats_runner_up
    (True, False)
    >>> result.columns["age"]
    'number'
    """

    table: pd.DataFrame
    model: TablePipeline
    expected: IntervalEstimate
    beats_runner_up: bool
    beats_chance: bool
    out_of_fold: pd.DataFrame
    columns: dict[str, str]
    dropped_columns: dict[str, str]
    dropped_rows: list[int]
    groups: str | None
    n_copies: int
    remarks: list[str]
    _exclusion_note: str
    _training_rows: TrainingRows

    @property
    def notes(self) -> list[str]:
        """The result in plain sentences, as a list of str.

        The first three give the model's recall, its expected BER and what was excluded. Then come
        ``remarks``, and a note if the runner-up is not significantly worse.

        >>> from lberlib import compare, datasets
        >>> file = datasets.path("new_thyroid")
        >>> result = compare(file, "class", random_state=0)
        >>> result.notes[2]
        'No row or column was left out.'
        """
        n_classes = len(self.model.classes_)
        notes = [
            _summary.format_recall_summary(self.table.model[0], self.out_of_fold),
            _summary.format_expected_ber(self.expected, n_classes, self.beats_chance),
            self._exclusion_note,
            *self.remarks,
        ]
        has_runner_up = (~self.table.baseline).sum() > 1
        if has_runner_up and not self.beats_runner_up:
            runner_up = self.table.model[1]
            notes.append(f"The chosen model cannot be told from the runner-up ({runner_up}).")
        return notes

    @property
    def predictor_notes(self) -> list[str]:
        """The predictors and how each was read, as a list of str with a sentence per format.

        >>> from lberlib import compare, datasets
        >>> file = datasets.path("haberman")
        >>> compare(file, "survival_status", random_state=0).predictor_notes
        ["Predictors read as numbers: 'age', 'operation_year', 'positive_nodes'."]
        """
        parsers = self.model.schema.column_parsers
        return _summary.format_predictors({name: p.description for name, p in parsers.items()})

    def predict(self, frame: TableSource, *, sheet: str | None = None) -> pd.DataFrame:
        """Predict each row of a data frame or file with the fitted model.

        One bad row does not affect the others. The whole table is refused only if it lacks a
        column, or if 20 or more rows prove that a column has changed, such as its units.

        Parameters
        ----------
        frame : DataFrame or path
            New rows, with the columns that the model uses. The target is not needed.
        sheet : str, default None
            The sheet of a workbook. None finds the one with those columns, and raises if several
            have them.

        Returns
        -------
        predictions : DataFrame
            A row for each row of ``frame``, under a data frame's own index. The columns are:

            - ``row``: for a file, the row's number as a spreadsheet shows it.
            - The identifiers that ``frame`` has, and its ``time`` column, unchanged.
            - ``decision``, ``p_<label>``: the decision, and the probability of each class. They are
              NaN for a total, and for a row with too many cells or too few known predictors.
            - ``note``: empty, or sentences that say why there is no decision, name each value that
              is unreadable or far outside the training range, or mark a training row.

        Examples
        --------
        >>> import pandas as pd
        >>> from lberlib import compare, datasets
        >>> result = compare(datasets.path("haberman"), "survival_status", random_state=0)
        >>> new = pd.DataFrame({"age": [45, "pending"], "operation_year": 65, "positive_nodes": 14})
        >>> predictions = result.predict(new)
        >>> predictions.decision.tolist()
        ['positive', 'positive']
        >>> predictions.note.tolist()
        ['', "Column 'age': 'pending' is not a number, and was treated as missing."]
        """
        table = open_new_table(frame, self.model.schema, sheet)
        return predict_table(table, self.model, self._training_rows)

    def save_predictions(
        self,
        frame: TableSource,
        workbook: str | PathLike[str],
        *,
        sheet: str | None = None,
        overwrite: bool = False,
    ) -> pd.DataFrame:
        """Write :meth:`predict`'s table as an .xlsx workbook, with the identifiers as text.

        Parameters
        ----------
        frame : DataFrame or path
            New rows, with the columns that the model uses. The target is not needed.
        workbook : str or path
            Where to write; it must end in .xlsx. If the write fails, an existing file is unchanged.
        sheet : str, default None
            The sheet of ``frame`` to read, as in :meth:`predict`.
        overwrite : bool, default False
            Replace an existing file, with everything in it. False raises ``FileExistsError``.
            The input file is never replaced.

        Returns
        -------
        predictions : DataFrame
            What :meth:`predict` returns. For a data frame, the workbook also numbers the rows
            from 1.

        Examples
        --------
        >>> from tempfile import TemporaryDirectory
        >>> import pandas as pd
        >>> from lberlib import compare, datasets
        >>> result = compare(datasets.path("haberman"), "survival_status", random_state=0)
        >>> new = pd.DataFrame({"age": [45, 70], "operation_year": 65, "positive_nodes": 14})
        >>> with TemporaryDirectory() as directory:
        ...     result.save_predictions(new, f"{directory}/out.xlsx").columns.tolist()
        ['decision', 'p_negative', 'p_positive', 'note']
        """
        path = Path(workbook).expanduser()
        input_path = Path(frame).expanduser() if isinstance(frame, str | PathLike) else None
        check_output_path(path, input_path, overwrite=overwrite)
        predictions = self.predict(frame, sheet=sheet)
        write_workbook(format_for_workbook(predictions), path, overwrite=overwrite)
        return predictions

    def report(
        self, positive: Label, *, prevalence: float | ClassProportions | None = None
    ) -> Report:
        """Return the first model's out-of-fold metrics, as :func:`lberlib.report` gives them.

        It counts the decisions in ``out_of_fold``, allowing for groups. The intervals are those of
        a fixed model. Unlike ``expected``, they are not corrected for the selection.

        Parameters
        ----------
        positive : label
            The positive class. All others count as negative.
        prevalence : float or {label: proportion}, default None
            The prevalence of the positive class at which to give the PPV and NPV as well. None
            takes the one that ``compare`` was given, if there are two classes.

        Returns
        -------
        result : :class:`~lberlib.evaluation.result.Report`
            The counts, a table of metrics, and their plot.

        Examples
        --------
        >>> from lberlib import compare, datasets
        >>> file = datasets.path("haberman")
        >>> result = compare(file, "survival_status", random_state=0)
        >>> result.report("positive").table.loc[["auc"]].round(2)
             value   low  high
        auc   0.71  0.64  0.77
        """
        classifier = self.model["classify"]
        classes = classifier.classes_
        labels = classes.tolist()
        matched_label = match_label(positive, classes)
        if matched_label not in labels:
            raise ValueError(f"The positive class {positive!r} is not among {labels}.")
        positive_index = labels.index(matched_label)
        label_shift = LabelShift(classes, classifier.priors_, classifier.prevalence)
        if not label_shift.ratios.all():
            raise ValueError("A report needs every class to have a prevalence above 0.")
        # With more classes, a shift also changes the mix of the negatives, and so the specificity.
        if prevalence is None and len(labels) == 2:
            prevalence = classifier.prevalence

        rows = self.out_of_fold
        probabilities = rows[[format_probability_column(label) for label in labels]].to_numpy()
        return compute_report(
            (rows.label == matched_label).to_numpy(bool),
            (rows.decision == matched_label).to_numpy(bool),
            undo_label_shift(probabilities, label_shift)[:, positive_index],
            positive=labels[positive_index],
            threshold=None,
            groups=rows.case,
            prevalence=validate_positive_prevalence(prevalence, classes, positive_index),
        )

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each model's BER with its 95% interval, baselines in grey.

        A dotted line marks the BER of guessing, unless the first model beats chance.

        Parameters
        ----------
        ax : matplotlib Axes, default None
            Where to draw. None makes a new figure, which pyplot does not manage.

        Returns
        -------
        ax : matplotlib Axes
            Its artists are labelled "candidate", "baseline" and "chance", for a legend.

        Examples
        --------
        >>> from lberlib import compare, datasets
        >>> file = datasets.path("new_thyroid")
        >>> result = compare(file, "class", random_state=0)
        >>> ax = result.plot()  # save it with ax.figure.savefig(...)
        >>> [text.get_text() for text in ax.legend().get_texts()]
        ['candidate', 'baseline']
        """
        chance_ber = None if self.beats_chance else 1 - 1 / len(self.model.classes_)
        return _display.plot_ranking(ax, self.table, chance_ber)

    def __repr__(self) -> str:
        return _display.format_text(self.notes, self.predictor_notes, self.table)

    def _repr_html_(self) -> str:
        return _display.format_html(self.notes, self.predictor_notes, self.table, self.plot)
