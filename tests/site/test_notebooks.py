"""The notebooks that the site offers, as files and in a real JupyterLab."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import time
from pathlib import Path
from zipfile import ZipFile

import nbformat
import pandas as pd
import pytest
from playwright.sync_api import expect
from scipy.stats import norm

from lberlib import datasets

pytestmark = pytest.mark.site

WINDOWS_PATH = r"C:\Users\me\patients.csv"
RAW_MARKUP = r"\{\{|\{(glue|cite|ref|prf|numref|eq)\b|^:::|^:\w+:|\]\(#|\]\([\w-]+\.md|^\(\S+\)=|…"


def test_a_notebook_has_its_outputs_and_no_raw_markup(repository_root, site_directory, docname):
    notebook_path = site_directory / "notebooks" / f"{Path(docname).name}.ipynb"
    source = (repository_root / f"{docname}.md").read_text()
    assert notebook_path.exists() == ("{code-cell}" in source and docname != "book/index")
    if not notebook_path.exists():
        return
    notebook = nbformat.read(notebook_path, 4)
    nbformat.validate(notebook)
    markdown_texts = []
    mime_types = []
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            markdown_texts.append(cell.source)
            continue
        assert cell.execution_count
        calls = re.findall(r"page\.(?:show_\w+|record_verdicts)\(", cell.source)
        assert len(cell.outputs) >= len(calls)
        mime_types += [mime_type for output in cell.outputs for mime_type in output.get("data", {})]
        markdown_texts += [
            output.get("data", {}).get("text/markdown", "") for output in cell.outputs
        ]
    text = "\n".join(markdown_texts)
    assert not re.findall(RAW_MARKUP, text, re.MULTILINE)
    figure_outputs = [
        mime_type for mime_type in mime_types if "png" in mime_type or "vegalite" in mime_type
    ]
    assert len(figure_outputs) == source.count(":::{figure}")
    assert text.count("**Paper:**") == text.count("**Criterion:**") >= source.count(":evidence:")
    assert all(
        (notebook_path.parent / link).exists() for link in re.findall(r"\]\((\S+\.ipynb)", text)
    )
    assert str(repository_root) not in notebook_path.read_text()
    assert (
        ZipFile(notebook_path.parent / "notebooks.zip").read(notebook_path.name)
        == notebook_path.read_bytes()
    )


@pytest.fixture
def lab_url_template(site_directory, tmp_path):
    """Serve copies of the notebooks in JupyterLab on loopback, and yield their URL template."""
    notebook_directory = shutil.copytree(site_directory / "notebooks", tmp_path / "notebooks")
    directory_variables = "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"
    environment = dict.fromkeys(directory_variables, str(tmp_path)) | {
        "JUPYTER_TOKEN": secrets.token_hex()
    }
    options = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--LabApp.news_url=None"),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
        "--KernelManager.transport_encryption=auto",
        "--LabApp.labextensions_path=none",
    ]
    command = [sys.executable, "-m", "jupyterlab", *options, notebook_directory]
    with subprocess.Popen(command, env=os.environ | environment) as server:
        try:
            while not (redirect_files := list(tmp_path.glob("jpserver-*-open.html"))):
                assert server.poll() is None
                time.sleep(0.2)
            server_info = json.loads(
                (tmp_path / redirect_files[0].name.replace("-open.html", ".json")).read_bytes()
            )
            yield f"{server_info['url']}lab/tree/{{}}.ipynb?token={server_info['token']}"
        finally:
            server.terminate()


def test_a_changed_parameter_updates_the_prose_in_jupyterlab(browser, lab_url_template):
    page = browser.new_page(viewport={"width": 1300, "height": 5000})
    page.set_default_timeout(90_000)
    page.goto(lab_url_template.format("risk"))
    notebook = page.locator(".jp-Notebook")
    expect(notebook).to_contain_text("has an error rate of 0.010", timeout=90_000)
    expect(notebook).to_contain_text("Criterion:")
    page.get_by_text("| Idle").wait_for()

    notebook.locator(".cm-line", has_text="PREVALENCE = 0.01").click()
    page.keyboard.press("Home")
    page.keyboard.press("Shift+End")
    page.keyboard.type("PREVALENCE = 0.037")
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()

    expect(notebook).to_contain_text("has an error rate of 0.037", timeout=90_000)
    expect(notebook).to_contain_text(f"approaches it: {norm.cdf(-1):.4f}")
    expect(notebook).to_contain_text("you changed PREVALENCE")
    expect(notebook).not_to_contain_text("Criterion:")
    expect(notebook.locator("mjx-container").first).to_be_visible()
    expect(notebook.get_by_text("rewards always naming")).to_be_hidden()

    expect(notebook).to_contain_text("BER 0.475 all along")
    notebook.locator("input[name=err1]").fill("0.2")
    expect(notebook).to_contain_text("BER 0.125 all along")
    page.close()


def test_an_error_in_step_1_is_in_view_and_nothing_is_written(browser, lab_url_template, tmp_path):
    def replace_line(pattern, new_text):
        page.locator(".cm-line", has_text=re.compile(pattern)).first.click()
        page.keyboard.press("Home")
        page.keyboard.press("Shift+End")
        page.keyboard.insert_text(new_text)

    def run_all_cells():
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()

    notebook_directory = tmp_path / "notebooks"
    pd.read_csv(datasets.path("hypothyroid")).head(5).to_csv(notebook_directory / "new.csv")
    page = browser.new_page(viewport={"width": 1300, "height": 900})
    page.set_default_timeout(90_000)
    page.goto(lab_url_template.format("your-data"))
    page.get_by_text("| Idle").wait_for()
    # The first run has no earlier values, and the third has those of the second.
    for path, is_valid in (
        (WINDOWS_PATH, False),
        (datasets.path("hypothyroid"), True),
        (WINDOWS_PATH, False),
    ):
        page.locator(".jp-WindowedPanel-outer").evaluate("element => element.scrollTo(0, 0)")
        replace_line("^FILE = ", f'FILE = "{path}"')
        replace_line("^NEW_FILE = ", 'NEW_FILE = "new.csv"')
        run_all_cells()
        if is_valid:
            expect(page.locator(".jp-DirListing")).to_contain_text("decisions.xlsx", timeout=90_000)
        else:
            error = page.locator(".jp-OutputArea-output", has_text="SyntaxError").first
            expect(error).to_be_attached(timeout=90_000)
            # The error must still be in view after the remaining cells were run or cancelled.
            page.wait_for_timeout(4000)
            expect(error).to_be_in_viewport()
        page.get_by_text("| Idle").wait_for()
    assert [path.name for path in notebook_directory.glob("*.xlsx")] == ["decisions.xlsx"]
    page.close()
