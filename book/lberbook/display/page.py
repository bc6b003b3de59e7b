"""The interface of a running chapter: its parameters, variables, figures, tables and verdicts.

A kernel runs one chapter, so the state is module-level. The generated cells of a notebook call
``guard_run``, ``start_run`` and ``show_prose``, and only the build calls ``emit_build_data``.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from altair import LayerChart
from IPython.core.getipython import get_ipython
from IPython.display import display
from matplotlib.axes import Axes

from lberbook.display import artifacts, image_export, tables
from lberbook.display.artifacts import Artifact, Attachments
from lberbook.display.formatting import escape_markdown, format_value
from lberbook.display.run_guard import start_guarded_run
from lberbook.display.templates import render_template
from lberbook.experiments.claims import Claim
from lberbook.experiments.estimates import Estimate, Interval
from lberbook.experiments.parameters import SEED_RANGE, Constraint, InvalidParameterError

_PIXELS_PER_INCH = 100
_VEGA_LITE_MIME_TYPE = "application/vnd.vegalite.v5+json"


@dataclass
class _ProseOutput:
    """A displayed template, its current text, and the IPython handle that updates it."""

    template: str
    text: str
    handle: Any


@dataclass
class _RunState:
    """What one run of a chapter has set and shown so far."""

    namespace: dict[str, object] = field(default_factory=dict)
    default_parameters: dict[str, object] = field(default_factory=dict)
    changed_parameters: list[str] = field(default_factory=list)
    variables: dict[str, object] = field(default_factory=dict)
    prose_outputs: list[_ProseOutput] = field(default_factory=list)
    #: By exhibit label. They are deferred, because a reader's notebook needs no artifacts.
    artifact_builders: dict[str, Callable[[], Artifact]] = field(default_factory=dict)


_state = _RunState()


def guard_run() -> None:
    """Raise if the parameters cell failed, and make any later error stop the run."""
    start_guarded_run()


def start_run(namespace: dict[str, object], /, **default_parameters: object) -> None:
    """Reset the state, and store the notebook's globals and the book's parameter values."""
    global _state
    _state = _RunState(namespace, default_parameters)


def validate_parameters(**constraints: Constraint) -> None:
    """Validate the parameters, normalise them in place, and set them as template variables."""
    constraints = {"SEED": SEED_RANGE} | constraints
    for name, default in _state.default_parameters.items():
        if name not in _state.namespace:
            raise InvalidParameterError(f"{name} is missing from the first cell.")
        value = _state.namespace[name]
        if name in constraints:
            value = constraints[name].validate(name, value)
            default = constraints[name].validate(name, default)
        _state.namespace[name] = value
        values = _flatten_parameter(name, value)
        defaults = _flatten_parameter(name, default)
        # Another seed is a replicate of the same experiment, so it does not count as a change.
        _state.changed_parameters += [
            key for key in values if key != "SEED" and values[key] != defaults[key]
        ]
        _state.variables |= values
    set_variables(has_default_parameters=not _state.changed_parameters)


def hide_tracebacks() -> None:
    """Make IPython show only an exception's message, for readers who do not program."""
    if shell := get_ipython():
        shell.InteractiveTB.set_mode("Minimal")


def show_prose(template: str) -> None:
    """Display a Markdown template, which ``set_variables`` then keeps up to date."""
    text = _render_prose(template)
    handle = _display_bundle({"text/markdown": text}, display_id=True)
    _state.prose_outputs.append(_ProseOutput(template, text, handle))


def set_variables(**variables: object) -> None:
    """Set template variables, and update the displayed prose that uses them."""
    _state.variables |= {name: _convert_to_builtin(value) for name, value in variables.items()}
    for output in _state.prose_outputs:
        text = _render_prose(output.template)
        if text != output.text:
            output.handle.update({"text/markdown": text}, raw=True)
            output.text = text


def show_figure(
    name: str, panels: Collection[Axes], attachments: Attachments = frozendict()
) -> None:
    """Display Matplotlib panels side by side, as the exhibit "figure-<name>".

    The width of each panel's figure is set in place.
    """
    for panel in panels:
        image_export.get_root_figure(panel).set_figwidth(2.55 if len(panels) == 3 else 3.5)
    raster = image_export.render_png(panels)
    _display_exhibit(
        f"figure-{name}",
        {"image/png": raster.png_base64},
        {"image/png": {"width": round(raster.width_inches * _PIXELS_PER_INCH)}},
        partial(artifacts.build_figure_artifact, list(panels), raster, attachments),
    )


def show_live_figure(name: str, chart: LayerChart, attachments: Attachments = frozendict()) -> None:
    """Display an interactive chart as the exhibit "figure-<name>"; it needs no lab extension."""
    spec = chart.to_dict()
    _display_exhibit(
        f"figure-{name}",
        {_VEGA_LITE_MIME_TYPE: spec},
        {_VEGA_LITE_MIME_TYPE: {"embed_options": {"renderer": "svg", "actions": False}}},
        partial(artifacts.build_live_artifact, spec, attachments),
    )


def show_table(
    name: str,
    frame: pd.DataFrame,
    formats: Mapping[str, str] = frozendict(),
    attachments: Attachments = frozendict(),
) -> None:
    """Display ``frame`` as the exhibit "table-<name>". ``formats`` has format specs by column."""
    _display_exhibit(
        f"table-{name}",
        {"text/markdown": tables.format_markdown(frame, formats)},
        {},
        partial(artifacts.build_table_artifact, frame.copy(), formats, attachments),
    )


def check_default_parameters() -> bool:
    """Return whether the parameters have the book's values, and display a notice if not.

    The claims' criteria are valid only for those values, with any seed.
    """
    if not _state.changed_parameters:
        return True
    names = format_value(_state.changed_parameters)
    notice = f"*No verdict: it would need the book's settings, and you changed {names}.*"
    _display_bundle({"text/markdown": notice})
    return False


def record_verdicts(evidence_label: str, *claims: Claim) -> None:
    """Display each claim, and store it in the output's metadata, from which the ledger is built."""
    for claim in claims:
        markdown = (
            f"> **{claim.verdict.label.capitalize()}:** {escape_markdown(claim.statement)} "
            f"(The paper's {escape_markdown(claim.source)}.)\n>\n"
            f"> - **Paper:** {escape_markdown(claim.paper_result)}\n"
            f"> - **Ours:** {escape_markdown(claim.our_result)}\n"
            f"> - **Criterion:** {escape_markdown(claim.criterion)}"
        )
        fields = asdict(replace(claim, evidence_label=evidence_label))
        _display_bundle({"text/markdown": markdown}, {"claim": fields})


def emit_build_data() -> None:
    """Output the template variables and every exhibit's artifact as JSON, for the build."""
    variables = {
        name: value
        for name, value in _state.variables.items()
        if isinstance(value, str | float | int | list)
    }
    built = {label: asdict(build()) for label, build in _state.artifact_builders.items()}
    _display_bundle({"application/json": {"variables": variables, "artifacts": built}})


def _flatten_parameter(name: str, value: object) -> dict[str, object]:
    """Return a parameter's template variables: one per upper-cased key if it is a mapping."""
    if isinstance(value, Mapping):
        return {key.upper(): item for key, item in value.items()}
    return {name: value}


def _convert_to_builtin(value: object) -> object:
    """Return an estimate as a string, and a NumPy value or pandas index as a scalar or list."""
    if isinstance(value, Estimate | Interval):
        return str(value)
    if isinstance(value, np.generic | np.ndarray | pd.Index):
        return value.tolist()
    return value


def _render_prose(template: str) -> str:
    has_custom_parameters = bool(_state.changed_parameters)
    return render_template(template, _state.variables, has_custom_parameters=has_custom_parameters)


def _display_exhibit(
    label: str,
    bundle: Mapping[str, object],
    metadata: Mapping[str, object],
    build_artifact: Callable[[], Artifact],
) -> None:
    """Display an exhibit with its label in the output's metadata, and register its artifact."""
    _display_bundle(bundle, {**metadata, "exhibit": label})
    _state.artifact_builders[label] = build_artifact


def _display_bundle(
    bundle: Mapping[str, object], metadata: object = None, **options: object
) -> Any:
    """Display a MIME bundle, and return its handle if ``options`` has ``display_id``."""
    return display(bundle, raw=True, metadata=metadata, **options)  # type: ignore[no-untyped-call]
