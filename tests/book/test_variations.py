"""Every chapter runs with other values for every parameter, and its text follows."""

import re
from pathlib import Path

import pytest

from lberbook.display.templates import PENDING_TEXT
from lberbook.notebooks.cells import CellTag, has_tag, parse_parameters
from lberbook.notebooks.execution import collect_outputs, execute_notebook, extract_claims
from lberbook.notebooks.generation import generate_notebook, set_parameters
from lberbook.notebooks.source import Book
from lberlib import datasets

pytestmark = pytest.mark.variations

BOOK = Book(Path(__file__).parents[2])
# For each parameter, a small or short value, and then a large, long or unsorted one.
ALTERNATIVE_VALUES = {
    "risk": {"DISTANCE": (0.5, 6), "PREVALENCE": (0.003, 0.7)},
    "derivation": {},
    "overlap": {
        "N_ROWS": (300, 2e4),
        "PREVALENCE": (0.5, 0.013),
        "REPLICATES": (2, 5),
        "DISTANCES": ([2.2], (12, 0.3, 6, 0.3)),
    },
    "boundaries": {
        "N_ROWS": (1000, 50_000),
        "REPLICATES": (2, 7),
        "PAPER_PREVALENCES": ([0.2], [0.9, 0.002, 0.125, 0.25, 0.6]),
    },
    "smote": {
        "N_ROWS": (500, 4000),
        "REPLICATES": (2, 4),
        "RATE": (2, 12),
        "PREVALENCES": ([0.05, 0.2], [0.45, 0.005, 0.02, 0.125, 0.25]),
        "WIDTHS": ([3], [40, 2, 7]),
    },
    "contraceptive": {
        "PREVALENCES": ([0.125], [0.42, 0.012, 0.05, 0.07, 0.2, 0.25, 0.33]),
        "PROTOCOL": [{"n_subsets": n, "n_resamples": 7 * n, "seed": 5} for n in (2, 12)],
    },
    "private-data": {
        "N_SUBSETS": (2, 3),
        "N_RESAMPLES": (3, 30),
        "PREVALENCES": ([0.3], [0.37, 0.01, 0.1]),
    },
    "weights": {
        "WEIGHTS": ([0.3], [0.99, 0.001, 0.33, 0.5]),
        "JUDGES": ([0.25], [0.95, 0.55, 0.6, 0.7, 0.8, 0.9, 0.5]),
    },
    "small-classes": {
        "WIDTH": (1, 45),
        "N_NEGATIVE": (20, 900),
        "N_POSITIVE": ([50], [400, 3, 20]),
        "REPLICATES": (2, 3),
    },
    "any-classifier": {"N_ROWS": (200, 3000), "REPLICATES": (2, 3)},
    "calibration": {},
    "decisions": {
        "MISS": (0.5, 300),
        "AT_LEAST": (0.5, 0.95),
        "PREVALENCE": (0.6, 0.0005),
        "REPLICATES": (2, 50),
    },
    "intervals": {"N_NEGATIVE": (20, 5000), "FALSE_ALARM_RATE": (0, 0.35), "TRIALS": (10, 300)},
    "streams": {"BATCH": (200, 3000), "PREVALENCES": ([0.1, 0.1], [0.02, 0.3, 0.05, 0.9] * 3)},
    "real-data": {"MAX_ROWS": (600, 1000), "N_TREES": (2, 10)},
    "your-data": {
        "FILE": [str(datasets.path(name)) for name in ("haberman", "contraceptive")],
        "TARGET": [datasets.catalogue()[name]["target"] for name in ("haberman", "contraceptive")],
        "NEW_FILE": [str(datasets.path("haberman")), ""],
    },
}


def test_every_parameter_of_every_chapter_is_varied():
    parameter_names = {
        name: set(parse_parameters(cell.source)) - {"SEED"}
        for name, page in BOOK.pages.items()
        for cell in page.cells
        if has_tag(cell, CellTag.PARAMETERS)
    }
    assert parameter_names == {name: set(values) for name, values in ALTERNATIVE_VALUES.items()}


@pytest.mark.parametrize("variant", [0, 1])
@pytest.mark.parametrize("chapter", ALTERNATIVE_VALUES)
def test_chapter_renders_every_variable_and_no_verdict(chapter, variant):
    notebook = generate_notebook(BOOK.pages[chapter], BOOK)
    values = {
        name: repr(alternatives[variant])
        for name, alternatives in ALTERNATIVE_VALUES[chapter].items()
    }
    set_parameters(notebook, values | {"SEED": str(7 + variant)})
    execute_notebook(notebook, BOOK.root)
    outputs = collect_outputs(notebook)
    rendered_text = " ".join(
        output.get("text") or output.data.get("text/markdown", "") for output in outputs
    )
    assert not re.findall(
        rf".{{,40}}(?:\b(?:nan|inf|None)\b(?!;)|{PENDING_TEXT}|\{{\{{)", rendered_text
    )
    assert not values or not extract_claims(outputs)
