"""Static checks of the chapters, and of the generation and export of their notebooks."""

import re
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import nbformat
import pytest

from lberbook.experiments.parameters import InvalidParameterError
from lberbook.notebooks.cells import (
    CellTag,
    get_exhibit_label,
    has_tag,
    is_collapsed,
    parse_parameters,
)
from lberbook.notebooks.execution import ChapterRun, check_declared_labels, compute_fingerprint
from lberbook.notebooks.export import NOTEBOOK_DIRECTORY, export_notebooks
from lberbook.notebooks.generation import generate_notebook, set_parameters
from lberbook.notebooks.source import DIRECTIVE_PATTERN, Book, Directive, Page, PageKind

ROOT = Path(__file__).parents[2]
BOOK = Book(ROOT)
EXECUTABLE_PAGES = [name for name, page in BOOK.pages.items() if page.has_code]
PARAMETERS = [
    (name, parameter)
    for name, page in BOOK.pages.items()
    for cell in page.cells
    if has_tag(cell, CellTag.PARAMETERS)
    for parameter in parse_parameters(cell.source)
]


def get_code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def test_the_notebooks_pass_ruff(tmp_path):
    for name in EXECUTABLE_PAGES:
        nbformat.write(generate_notebook(BOOK.pages[name], BOOK), tmp_path / f"{name}.ipynb")
    # Collapsed cells contain prose, so line length is checked separately, for visible cells only.
    command = ["ruff", "check", "--config", ROOT / "pyproject.toml", "--ignore", "E501", tmp_path]
    process = subprocess.run([sys.executable, "-m", *command], capture_output=True, text=True)
    assert process.returncode == 0, process.stdout


def test_visible_cells_use_no_name_from_a_collapsed_cell(tmp_path):
    for name in EXECUTABLE_PAGES:
        cells = get_code_cells(generate_notebook(BOOK.pages[name], BOOK))
        visible_sources = [cell.source for cell in cells if not is_collapsed(cell)]
        (tmp_path / f"{name}.py").write_text("\n".join(visible_sources))
    command = ["ruff", "check", "--isolated", "--select", "F821", tmp_path]
    process = subprocess.run([sys.executable, "-m", *command], capture_output=True, text=True)
    assert process.returncode == 0, process.stdout


@pytest.mark.parametrize("chapter", EXECUTABLE_PAGES)
def test_visible_cells_are_short_and_have_no_display_code(chapter):
    for cell in get_code_cells(generate_notebook(BOOK.pages[chapter], BOOK)):
        if not is_collapsed(cell):
            lines = cell.source.splitlines()
            assert len(lines) <= 30
            assert max(map(len, lines)) <= 88
            assert not re.search(r"\b(page|plots|live)\.", cell.source)


@pytest.mark.parametrize("chapter", EXECUTABLE_PAGES)
def test_each_figure_and_table_is_followed_by_its_caption(chapter):
    cells = BOOK.pages[chapter].cells
    for cell, next_cell in pairwise(cells):
        if label := get_exhibit_label(cell):
            match = DIRECTIVE_PATTERN.match(next_cell.source.strip())
            assert Directive.from_match(match).label == label


@pytest.mark.parametrize(("chapter", "parameter"), PARAMETERS)
def test_each_parameter_has_its_own_commented_line(chapter, parameter):
    source = get_code_cells(generate_notebook(BOOK.pages[chapter], BOOK))[0].source
    assert re.search(rf"^{parameter} = (.+  # \w.*|{{(\n.+,  # \w.*)+\n}})$", source, re.MULTILINE)


@pytest.mark.parametrize("value", ["-1", "'ten'", "[]", "1e30"])
@pytest.mark.parametrize(
    ("chapter", "parameter"),
    [(chapter, name) for chapter, name in PARAMETERS if chapter != "your-data" or name == "SEED"],
)
def test_an_invalid_parameter_raises_a_one_line_error(chapter, parameter, value):
    notebook = generate_notebook(BOOK.pages[chapter], BOOK)
    set_parameters(notebook, {parameter: value})
    parameters_cell, setup_cell = get_code_cells(notebook)[:2]
    with pytest.raises(InvalidParameterError, match=rf"^{parameter} must be [^\n]+\.$") as exc_info:
        exec(f"{parameters_cell.source}\n{setup_cell.source}", {})
    assert exc_info.value._render_traceback_() == [str(exc_info.value)]


def test_the_parameters_of_your_own_data_are_under_step_1():
    cells = generate_notebook(BOOK.pages["your-data"], BOOK).cells
    parameters_index = next(i for i, cell in enumerate(cells) if has_tag(cell, CellTag.PARAMETERS))
    headings = [cell.source for cell in cells[:parameters_index] if cell.source.startswith("#")]
    assert headings[-1].startswith("## Step 1")


def test_export_never_overwrites_modified_or_unknown_files(tmp_path):
    assert export_notebooks({"a.ipynb": b"1", "b.ipynb": b"1"}, tmp_path) == []
    for name in "b.ipynb", "c.ipynb":
        (tmp_path / name).write_bytes(b"mine")
    for content in b"2", b"3":
        skipped_names = export_notebooks(
            dict.fromkeys(["a.ipynb", "b.ipynb", "c.ipynb"], content), tmp_path
        )
        assert skipped_names == ["b.ipynb", "c.ipynb"]
        contents = [(tmp_path / f"{stem}.ipynb").read_bytes() for stem in "abc"]
        assert contents == [content, b"mine", b"mine"]


@pytest.mark.parametrize("option", ["exhibit", "evidence"])
def test_a_declared_label_without_its_output_raises(option):
    cell = nbformat.v4.new_code_cell(metadata={option: "table-a"})
    run = ChapterRun(nbformat.v4.new_notebook(), {}, {}, 0)
    with pytest.raises(ValueError, match=f"{option}='table-a'"):
        check_declared_labels(Page("small", PageKind.CHAPTER, "1", [cell]), run)


def test_an_exhibit_that_its_cell_does_not_declare_raises():
    output = nbformat.v4.new_output("display_data", metadata={"exhibit": "table-a"})
    cell = nbformat.v4.new_code_cell(metadata={"source_cell": 0}, outputs=[output])
    run = ChapterRun(nbformat.v4.new_notebook(cells=[cell]), {}, {}, 0)
    with pytest.raises(ValueError, match="exhibit=None"):
        check_declared_labels(Page("small", PageKind.CHAPTER, "1", [cell]), run)


@pytest.mark.parametrize("package_path", ["lberlib", "book/lberbook"])
def test_the_fingerprint_covers_both_packages(tmp_path, package_path):
    module_path = tmp_path / package_path / "module.py"
    module_path.parent.mkdir(parents=True)
    module_path.write_text("VALUE = 1")
    original_fingerprint = compute_fingerprint(tmp_path)
    module_path.write_text("VALUE = 2")
    assert compute_fingerprint(tmp_path) != original_fingerprint


def test_git_ignores_the_notebook_directory():
    assert f"/{NOTEBOOK_DIRECTORY}/" in (ROOT / ".gitignore").read_text().splitlines()
