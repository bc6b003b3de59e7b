"""Generate a page's notebook, which needs no extension and whose prose is updated by its run."""

import ast
import re
from collections.abc import Mapping

from nbformat import NotebookNode, from_dict

from lberbook.display.templates import is_template
from lberbook.notebooks.bibliography import format_reference_list
from lberbook.notebooks.cells import (
    CellTag,
    get_tags,
    has_tag,
    is_collapsed,
    parse_parameters,
    split_imports,
)
from lberbook.notebooks.markdown import convert_to_markdown
from lberbook.notebooks.source import Book, Page, PageKind

STANDARD_ERROR_NOTE = "A ± is one standard error (SE), unless a caption says otherwise."
_DEFAULT_SETUP = "from lberbook.display import page\n\npage.validate_parameters()"
_HEADING_PATTERN = re.compile(r"^(#+ .*)$", re.MULTILINE)
_METADATA = {"kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"}}


def generate_notebook(page: Page, book: Book) -> NotebookNode:
    """Return the unexecuted notebook of ``page``.

    A code cell from the source has its index there in the metadata key ``source_cell``.
    """
    cells = _convert_body_cells(page, book, range(len(page.cells)))
    preamble_index = _find_preamble_index(page, book) if page.has_parameters else 1
    cells[preamble_index:preamble_index] = _make_preamble_cells(page)
    cells.insert(1, _make_cell("markdown", _format_instructions(page, book)))
    cells += _make_prose_cells(format_reference_list(page.prose, book.root))
    cells = _merge_prose_cells(cells)
    for index, cell in enumerate(cells):
        cell["id"] = f"{page.name}-{index}"
    notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": _METADATA, "cells": cells}
    return from_dict(notebook)  # type: ignore[no-any-return,no-untyped-call]


def set_parameters(notebook: NotebookNode, expressions: Mapping[str, str]) -> None:
    """Assign new expressions to parameters in the notebook's parameters cell, as a reader would."""
    cell = next(cell for cell in notebook.cells if has_tag(cell, CellTag.PARAMETERS))
    module = ast.parse(cell.source)
    for statement in module.body:
        if isinstance(statement, ast.Assign):
            name = ast.unparse(statement.targets[0])
            if name in expressions:
                statement.value = ast.parse(expressions[name], mode="eval").body
    cell.source = ast.unparse(module)


def _find_preamble_index(page: Page, book: Book) -> int:
    """Return the position of the parameters: as in the source, but before all other code."""
    source_index = next(i for i, cell in enumerate(page.cells) if has_tag(cell, CellTag.PARAMETERS))
    earlier_cells = _convert_body_cells(page, book, range(source_index))
    # The opening paragraph's template is code too.
    code_indices = (index for index, cell in enumerate(earlier_cells) if cell.cell_type == "code")
    return next(code_indices, len(earlier_cells))


def _convert_body_cells(page: Page, book: Book, source_indices: range) -> list[NotebookNode]:
    """Return notebook cells for these source cells, except the parameters and the setup cell."""
    cells: list[NotebookNode] = []
    for index in source_indices:
        cell = page.cells[index]
        tags = get_tags(cell)
        if cell.cell_type == "markdown":
            for passage in _HEADING_PATTERN.split(convert_to_markdown(cell.source, page, book)):
                cells += _make_prose_cells(passage.strip())
        elif not tags:
            cells.append(_make_code_cell(cell.source, source_cell=index))
        elif tags.isdisjoint({CellTag.PARAMETERS, CellTag.SETUP}):
            summary = book.describe_cell(cell)
            cells.append(_make_collapsed_cell(summary, cell.source, source_cell=index))
    return cells


def _make_preamble_cells(page: Page) -> list[NotebookNode]:
    """Return the parameters cell, if any, and the setup cell with a call to ``start_run`` added."""
    cells = []
    defaults = {}
    setup_source = _DEFAULT_SETUP
    for index, cell in enumerate(page.cells):
        if has_tag(cell, CellTag.PARAMETERS):
            defaults = parse_parameters(cell.source)
            # The setup cell must run after an error here, because it scrolls back to the error.
            tags = [CellTag.PARAMETERS.value, CellTag.RAISES_EXCEPTION.value]
            cells.append(_make_code_cell(cell.source, source_cell=index, tags=tags))
        elif has_tag(cell, CellTag.SETUP):
            setup_source = cell.source
    imports, statements = split_imports(setup_source)
    arguments = "".join(f"    {name}={expression},\n" for name, expression in defaults.items())
    start_call = f"page.start_run(\n    globals(),\n{arguments})"
    source = f"{imports}\n\npage.guard_run()\n{start_call}\n{statements}"
    return [*cells, _make_collapsed_cell("Set-up, and the parameters' limits", source)]


def _format_instructions(page: Page, book: Book) -> str:
    """Return the note under a notebook's title, which says how to run it."""
    kind = "Appendix" if page.kind is PageKind.APPENDIX else "Chapter"
    action = "Change a parameter in the first cell, choose" if page.has_parameters else "Choose"
    return (
        f"*{kind} {page.number} of “{book.title}”. {action} **Run All Cells** in the **Run** menu, "
        "and the text will follow your results. Click a grey line to unfold its code. Outside "
        'Binder and `make lab`, first run `pip install ".[book]"` in a checkout of lberlib. '
        f"{STANDARD_ERROR_NOTE}*"
    )


def _make_prose_cells(passage: str) -> list[NotebookNode]:
    """Return a code cell for a template, a Markdown cell for static text, or nothing if empty."""
    if not passage:
        return []
    if is_template(passage):
        source = f'page.show_prose(r"""\n{passage}\n""")'
        return [_make_collapsed_cell("Text", source, tags=[CellTag.PROSE.value])]
    return [_make_cell("markdown", passage)]


def _merge_prose_cells(cells: list[NotebookNode]) -> list[NotebookNode]:
    """Append each prose cell to a collapsed cell just before it, to show fewer placeholders."""
    merged_cells = cells[:1]
    for cell in cells[1:]:
        if has_tag(cell, CellTag.PROSE) and is_collapsed(merged_cells[-1]):
            _summary, _, code = cell.source.partition("\n")
            merged_cells[-1].source += f"\n{code}"
        else:
            merged_cells.append(cell)
    return merged_cells


def _make_collapsed_cell(summary: str, source: str, **metadata: object) -> NotebookNode:
    """Return a collapsed code cell. JupyterLab shows only its first line, which is ``summary``."""
    return _make_code_cell(f"# {summary}\n{source}", jupyter={"source_hidden": True}, **metadata)


def _make_code_cell(source: str, **metadata: object) -> NotebookNode:
    return _make_cell("code", source, metadata=metadata, execution_count=None, outputs=[])


def _make_cell(cell_type: str, source: str, **fields: object) -> NotebookNode:
    cell = {"cell_type": cell_type, "source": source, "metadata": {}} | fields
    return from_dict(cell)  # type: ignore[no-any-return,no-untyped-call]
