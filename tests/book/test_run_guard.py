"""The notebook "Your own data" writes nothing after an error, even if no cell is cancelled."""

from pathlib import Path

import pytest
from jupyter_client.manager import start_new_kernel

from lberbook.notebooks.generation import generate_notebook, set_parameters
from lberbook.notebooks.source import Book
from lberlib import datasets

BOOK = Book(Path(__file__).parents[2])


@pytest.fixture
def run_cells(tmp_path):
    """Yield a function that runs every cell in one kernel despite errors, and returns those."""
    manager, client = start_new_kernel(cwd=tmp_path)

    def run(sources):
        replies = [client.execute(source, stop_on_error=False, reply=True) for source in sources]
        return [reply["content"]["evalue"] for reply in replies if "evalue" in reply["content"]]

    yield run
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def test_only_a_run_with_no_error_writes_a_workbook(run_cells, tmp_path):
    notebook = generate_notebook(BOOK.pages["your-data"], BOOK)
    path = repr(str(datasets.path("haberman")))
    set_parameters(notebook, {"FILE": path, "TARGET": "'survival_status'", "NEW_FILE": path})
    sources = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    parameters, *later_sources = sources

    assert run_cells(sources) == []
    assert len(list(tmp_path.iterdir())) == 1
    for broken_parameters, cause in [
        (parameters + '\nFILE = "C:\\Users\\me\\patients.csv"', "SyntaxError"),
        (parameters + '\nTARGET = "outcome"', "has no column 'outcome'"),
    ]:
        errors = run_cells([broken_parameters, *later_sources])
        assert "an earlier one failed" in errors[-1]
        assert cause in errors[-1]
        assert len(list(tmp_path.iterdir())) == 1
    assert run_cells(sources) == []
    assert len(list(tmp_path.iterdir())) == 2
