"""The tags and metadata of code cells, and the parsing of their Python source."""

import ast
from enum import StrEnum

from nbformat import NotebookNode


class CellTag(StrEnum):
    """The role of a code cell. A source cell without a tag is shown with its printed output."""

    PARAMETERS = "parameters"
    SETUP = "setup"
    HIDE_INPUT = "hide-input"
    REMOVE_INPUT = "remove-input"
    SOLUTION = "solution"
    #: A generated cell that displays a prose template.
    PROSE = "prose"
    #: Jupyter's own tag, with which Run All continues after an error in the cell.
    RAISES_EXCEPTION = "raises-exception"


def get_tags(cell: NotebookNode) -> set[CellTag]:
    """Return a cell's tags. Raises ValueError for an unknown tag."""
    return {CellTag(tag) for tag in cell.metadata.get("tags", [])}


def has_tag(cell: NotebookNode, tag: CellTag) -> bool:
    """Return whether ``cell`` has ``tag``."""
    return tag in get_tags(cell)


def is_collapsed(cell: NotebookNode) -> bool:
    """Return whether JupyterLab hides the source of a generated cell."""
    return bool(cell.metadata.get("jupyter", {}).get("source_hidden"))


def get_exhibit_label(cell: NotebookNode) -> str | None:
    """Return the label of the figure or table that a source cell declares, if any."""
    label: str | None = cell.metadata.get("exhibit")
    return label


def get_evidence_label(cell: NotebookNode) -> str | None:
    """Return the label of the evidence for a source cell's verdicts, or None if it has none."""
    label: str | None = cell.metadata.get("evidence")
    return label


def parse_parameters(source: str) -> dict[str, str]:
    """Return the expression that a parameters cell assigns to each name."""
    return {
        ast.unparse(statement.targets[0]): ast.unparse(statement.value)
        for statement in ast.parse(source).body
        if isinstance(statement, ast.Assign)
    }


def split_imports(source: str) -> tuple[str, str]:
    r"""Return the leading import statements of ``source``, and the code after them.

    >>> split_imports("import re\nfrom math import (\n    pi,\n)\n\nprint('import os')")
    ('import re\nfrom math import (\n    pi,\n)', "print('import os')")
    """
    n_import_lines = 0
    for statement in ast.parse(source).body:
        if not isinstance(statement, ast.Import | ast.ImportFrom):
            break
        n_import_lines = statement.end_lineno or statement.lineno
    lines = source.splitlines()
    return "\n".join(lines[:n_import_lines]), "\n".join(lines[n_import_lines:]).lstrip("\n")
