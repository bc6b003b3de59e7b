"""The built API page: its examples run, and every public name is documented."""

import dataclasses
import inspect
import pkgutil
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from bs4 import BeautifulSoup
from sklearn.naive_bayes import GaussianNB

import lberlib
from lberlib import datasets

pytestmark = pytest.mark.site

# These two are documented under the modules that define them.
RESULT_CLASS_NAMES = {"Comparison", "Report"}
PUBLIC_PATHS = {
    *(
        f"lberlib.{public}"
        for public in set(lberlib.__all__) - RESULT_CLASS_NAMES
        if not inspect.ismodule(getattr(lberlib, public))
    ),
    *(f"lberlib.datasets.{public}" for public in datasets.__all__),
    "lberlib.calibration.reliability",
    "lberlib.calibration.calibration_error",
    "lberlib.comparison.Comparison",
    "lberlib.evaluation.result.Report",
}


@pytest.fixture(scope="module")
def api_page(site_directory):
    return BeautifulSoup((site_directory / "book" / "api.html").read_bytes(), "html.parser")


@pytest.fixture(scope="module")
def entries(api_page):
    """Return each documented object's description, by its dotted path."""
    return {term["id"]: term.find_next_sibling("dd") for term in api_page.select("dt.sig[id]")}


@pytest.fixture(scope="module")
def dataset():
    return datasets.load_contraceptive()


def get_examples(entry):
    """Return an entry's own examples, without those of its members."""
    return [block.text for block in entry.select(":scope > .doctest pre")]


def get_documented_names(entry, section):
    """Return the names in a section that have both a type and a description."""
    terms = entry.select(":scope > dl.field-list > dt")
    bodies = [term.find_next_sibling("dd") for term in terms if term.text.rstrip(":") == section]
    items = [p for body in bodies for p in body.select(":scope > p, :scope > ul > li > p")]
    texts = [" ".join(item.parent.text.split()) for item in items if item.strong]
    return {match[1] for text in texts if (match := re.match(r"\**(\w+) \(.+?\) – \S", text))}


def get_documented_columns(entry):
    return {code.text for code in entry.select(":scope > dl.field-list code")}


def test_every_example_passes_in_isolation(api_page, entries, tmp_path):
    doctests = {
        f"{path}-{index}": example
        for path, entry in entries.items()
        for index, example in enumerate(get_examples(entry))
    }
    assert len(doctests) == len(api_page.select("article pre")) > 0

    def run_doctest(title):
        doctest_path = tmp_path / f"{title}.txt"
        working_directory = tmp_path / title
        doctest_path.write_text(doctests[title], encoding="utf-8")
        working_directory.mkdir()
        command = [sys.executable, "-m", "doctest", doctest_path]
        process = subprocess.run(
            command, cwd=working_directory, capture_output=True, text=True, timeout=300
        )
        leftover_files = "".join(
            f"{title} left {file.name} behind.\n" for file in working_directory.iterdir()
        )
        return process.stdout + process.stderr + leftover_files or process.returncode

    with ThreadPoolExecutor(2) as pool:
        failures = [str(failure) for failure in pool.map(run_doctest, doctests) if failure]
    assert not failures, "\n".join(failures)


def test_every_public_name_has_an_entry_with_an_example(entries):
    assert not PUBLIC_PATHS - set(entries)
    assert not [path for path, entry in entries.items() if not get_examples(entry)]


def test_every_parameter_is_described(entries):
    for path, entry in entries.items():
        # The name of **kwargs follows its operator.
        selector = ".sig-param > .n:first-child, .sig-param > .o:first-child + .n"
        signature_names = entry.find_previous_sibling("dt").select(selector)
        expected = {parameter.text for parameter in signature_names}
        # A page can give a signature of its own, which must not hide a function's parameter.
        if inspect.isroutine(target := pkgutil.resolve_name(path)):
            assert expected == set(inspect.signature(target).parameters) - {"self"}, path
        assert get_documented_names(entry, "Parameters") == expected, path


def test_every_result_is_described(entries):
    for path, entry in entries.items():
        if inspect.isroutine(target := pkgutil.resolve_name(path)):
            has_return_value = inspect.signature(target).return_annotation is not None
            assert bool(get_documented_names(entry, "Returns")) == has_return_value, path


@pytest.mark.parametrize(
    "model",
    [lberlib.GaussianClassifier(), lberlib.MinimumRiskClassifier(GaussianNB())],
    ids=lambda model: type(model).__name__,
)
def test_every_fitted_attribute_is_described(entries, dataset, model):
    fitted_attributes = {
        name for name in dir(model.fit(*dataset)) if re.fullmatch(r"[a-z]\w*_", name)
    }
    assert (
        get_documented_names(entries[f"lberlib.{type(model).__name__}"], "Attributes")
        == fitted_attributes
    )


@pytest.mark.parametrize(
    "path",
    ["lberlib.comparison.Comparison", "lberlib.evaluation.result.Report", "lberlib.ClassMoments"],
)
def test_every_field_is_described(entries, path):
    fields = {field.name for field in dataclasses.fields(pkgutil.resolve_name(path))}
    assert get_documented_names(entries[path], "Attributes") == {
        name for name in fields if name[0] != "_"
    }


def test_every_column_of_a_returned_frame_is_described(entries, dataset):
    X, y = dataset
    result = lberlib.compare(X.assign(y=y)[::10], "y", random_state=0)
    scores = lberlib.bootstrap({"cLBER": lberlib.GaussianClassifier()}, X, y, n_resamples=2)
    report = result.report(1)
    frames = {
        "comparison.Comparison": [*result.table, *result.out_of_fold],
        "comparison.Comparison.predict": result.predict(X),
        "bootstrap": scores,
        "evaluation.result.Report": [*report.table, *report.table.index, *report.counts],
        "datasets.load_contraceptive": X,
    }
    for path, columns in frames.items():
        column_patterns = {
            re.sub(r": .*", ": <model>", re.sub(r"_[01]$", "_<label>", c)) for c in columns
        }
        assert column_patterns <= get_documented_columns(entries[f"lberlib.{path}"]), path
