"""Render a comparison as text, as a plot and as HTML."""

from collections.abc import Callable
from html import escape
from io import StringIO
from textwrap import fill

import pandas as pd
lazy from matplotlib import style
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

_LINE_WIDTH = 80
# The first notes are the main findings, which the HTML joins into one paragraph.
_N_MAIN_NOTES = 3
# The classes keep MathJax from reading a $ in a label as the start of a formula.
_HTML_TEMPLATE = """<div class="tex2jax_ignore mathjax_ignore">{notes}
<ul>{predictors}</ul>
<div style="overflow-x:auto;margin-bottom:1em">{table}</div>
<svg role="img" aria-label="Each model's BER with its interval, as in the table"
viewBox="0 0 396 216" fill="currentColor" style="width:100%;max-width:520px">{svg_body}</div>"""
# This is the template's viewBox, at 72 points per inch.
_SVG_SIZE_INCHES = 5.5, 3


def format_text(notes: list[str], predictors: list[str], table: pd.DataFrame) -> str:
    """Return the notes, the sentences on the predictors and the ranking as plain text."""
    main_columns = _select_main_columns(table).set_index("model")
    table_text = main_columns.to_string(float_format="%.3f", line_width=_LINE_WIDTH)
    paragraphs = [fill(text, _LINE_WIDTH, break_on_hyphens=False) for text in notes + predictors]
    return "\n".join([*paragraphs, table_text])


def format_html(
    notes: list[str], predictors: list[str], table: pd.DataFrame, plot: Callable[[Axes], object]
) -> str:
    """Return the notes, the sentences on the predictors, the ranking and the plot as HTML."""
    paragraphs = [" ".join(notes[:_N_MAIN_NOTES]), *notes[_N_MAIN_NOTES:]]
    main_columns = _select_main_columns(table)
    return _HTML_TEMPLATE.format(
        notes="".join(f"<p>{escape(paragraph)}</p>" for paragraph in paragraphs),
        predictors="".join(f"<li>{escape(sentence)}</li>" for sentence in predictors),
        table=main_columns.to_html(index=False, border=0, float_format="{:.3f}".format),
        svg_body=_render_svg_body(plot),
    )


def plot_ranking(ax: Axes | None, table: pd.DataFrame, chance_ber: float | None) -> Axes:
    """Draw each model's BER with its interval, and a line at ``chance_ber`` if that is given."""
    if ax is None:
        ax = Figure(figsize=(6.5, 3), layout="constrained").subplots()
    for is_baseline, rows in table.groupby("baseline"):
        label, colour = ("baseline", "grey") if is_baseline else ("candidate", "#0072b2")
        margins = [rows.ber - rows.ber_low, rows.ber_high - rows.ber]
        ax.errorbar(rows.ber, rows.index, xerr=margins, fmt="o", color=colour, label=label)
    if chance_ber is not None:
        ax.axvline(chance_ber, color="grey", linestyle=":", label="chance")
    ax.set_yticks(range(len(table)), table.model, parse_math=False)
    ax.set(xlabel="BER, with its 95% interval", ylim=(len(table) - 0.5, -0.5))
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _select_main_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Return the columns to display, with baselines marked in their names."""
    hidden_columns = ["risk", "err", "seconds", "baseline"]
    if (table.cv_risk - table.ber).abs().max() < 1e-9:
        hidden_columns.append("cv_risk")
    names = table.model.where(~table.baseline, table.model + " (baseline)")
    return table.assign(model=names).drop(columns=hidden_columns)


def _render_svg_body(plot: Callable[[Axes], object]) -> str:
    """Return the plot's SVG from after its first </defs> to </svg>, with black as currentColor."""
    buffer = StringIO()
    with style.context(["default", {"svg.fonttype": "none", "svg.hashsalt": "lberlib"}]):
        figure = Figure(figsize=_SVG_SIZE_INCHES, layout="constrained")
        plot(figure.subplots())
        figure.savefig(buffer, format="svg", transparent=True)
    # The removed part holds metadata, and a style rule that would apply to the whole page.
    _, _, body = buffer.getvalue().partition("</defs>")
    return body.replace(": #000000", ": currentColor")
