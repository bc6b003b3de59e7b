"""Files from which no row is lost, and whose faults are named with their real cause."""

import csv
import gzip
import tracemalloc
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from lberlib import compare
from lberlib.comparison._tables.sources import limits


def write_rows(path, rows):
    """Write rows that may differ in length."""
    if path.suffix == ".csv":
        with path.open("w", newline="") as file:
            csv.writer(file).writerows(rows)
        return
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet()
        for row_index, row in enumerate(rows):
            sheet.write_row(row_index, 0, row)


def write_sheets(path, **frame_by_sheet):
    with pd.ExcelWriter(path, engine="xlsxwriter") as writer:
        for name, frame in frame_by_sheet.items():
            frame.to_excel(writer, sheet_name=name, index=False)
    return path


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame,
        lambda frame: frame.iloc[:, ::-1],
        lambda frame: frame.rename(columns=str.upper),
        lambda frame: frame.assign(ward="A"),
    ],
    ids=["same", "order", "case", "extra column"],
)
def test_two_sheets_with_the_table_need_a_choice(make_cohort, tmp_path, prepare, change):
    path = write_sheets(tmp_path / "a.xlsx", old=make_cohort(60), new=change(make_cohort(40, 1)))
    with pytest.raises(ValueError, match=r"sheets \['old', 'new'\].*sheet='new'"):
        prepare(path)
    assert len(prepare(path, sheet="New").features) == 40


def test_new_rows_on_two_sheets_need_a_choice(make_cohort, tmp_path):
    result = compare(make_cohort(100), "outcome", random_state=0)
    path = write_sheets(tmp_path / "a.xlsx", old=make_cohort(6, 1), new=make_cohort(4, 2))
    with pytest.raises(ValueError, match=r"sheets \['old', 'new'\]"):
        result.save_predictions(path, tmp_path / "out.xlsx")
    assert len(result.save_predictions(path, tmp_path / "out.xlsx", sheet="new")) == 4
    with pytest.raises(ValueError, match=r"no sheet 'next'. Its sheets are \['old', 'new'\]"):
        result.predict(path, sheet="next")
    with pytest.raises(ValueError, match="applies only to the path of a workbook"):
        result.predict(make_cohort(4), sheet="new")


def test_the_sheet_that_was_read_is_named(make_cohort, tmp_path, prepare):
    path = write_sheets(tmp_path / "a.xlsx", codes=pd.DataFrame({"F": [1]}), data=make_cohort(60))
    assert prepare(path).notes == ["Sheet 'data' of a.xlsx was read; sheet= names another."]


def test_a_repeated_heading_names_its_sheet(make_cohort, tmp_path, prepare):
    frame = make_cohort(60).rename(columns={"bmi": "age"})
    path = write_sheets(tmp_path / "a.xlsx", codes=pd.DataFrame({"F": [1]}), data=frame)
    with pytest.raises(ValueError, match=r"Sheet 'data' of a.xlsx has several columns named 'age'"):
        prepare(path)


@pytest.mark.parametrize("column_indices", [(0, 0), (1, 1), (6, 6), (1, 4), (4, 1), (1, None)])
@pytest.mark.parametrize(("first_index", "last_index"), [(50, 350), (50, 51), (300, 302)])
def test_ditto_marks_raise_and_name_their_row(
    make_cohort, save_table, prepare, column_indices, first_index, last_index
):
    path = save_table(make_cohort(400))
    rows = [line.split(",") for line in path.read_text().splitlines()]
    for row_index, column_index in zip((first_index, last_index), column_indices, strict=True):
        if column_index is not None:
            rows[row_index][column_index] = '"'
    path.write_text("".join(",".join(row) + "\n" for row in rows))
    with pytest.raises(ValueError, match=f"row {first_index + 1} has a quotation mark"):
        prepare(path)


def test_a_ditto_mark_in_a_workbook_is_reported(make_cohort, save_table, get_error):
    frame = make_cohort()
    frame.loc[[4, 9], "sex"] = '"'
    assert "a ditto mark: '\"' (rows 6, 11)" in get_error(save_table(frame, "a.xlsx"))[0]


@pytest.mark.parametrize(
    "text", ["x" * 140_000, "\nfever, cough, rash, pain, nausea, dizziness, fatigue, itch\nseen"]
)
@pytest.mark.parametrize("row_index", [0, 250])
def test_a_long_or_multi_line_cell_is_read(make_cohort, save_table, prepare, text, row_index):
    frame = make_cohort().assign(comment="none")
    frame.loc[row_index, "comment"] = text
    assert len(prepare(save_table(frame)).features) == 300


@pytest.mark.parametrize("file_name", ["patients.csv", "patients.xlsx"])
def test_rows_are_cited_and_numbered_as_in_the_file(make_cohort, tmp_path, file_name):
    frame = make_cohort(100).astype(object)
    frame.loc[[5, 77], "outcome"] = None
    blank_row = [None] * 7
    rows = [["Cohort", *blank_row[1:]], blank_row, list(frame), *frame.to_numpy().tolist()]
    rows.insert(20, blank_row)
    path = tmp_path / file_name
    write_rows(path, rows)

    result = compare(path, "outcome", random_state=0)
    assert result.notes[2] == "Left out: 2 rows with no outcome (rows 9, 82)."
    assert result.dropped_rows == [5, 77]
    assert [
        rows[number - 1][-1] for number in result.out_of_fold.row
    ] == result.out_of_fold.label.tolist()
    result.save_predictions(path, tmp_path / "out.xlsx")
    output = pd.read_excel(tmp_path / "out.xlsx", engine="calamine")
    assert output.row.tolist() == [*range(4, 21), *range(22, 105)]


@pytest.mark.parametrize("cell", ["Z1048576", "CQ1048576", "XFD5000"])
def test_a_stray_cell_is_refused_before_the_sheet_is_loaded(make_cohort, tmp_path, prepare, cell):
    path = tmp_path / "stray.xlsx"
    with pd.ExcelWriter(path, engine="xlsxwriter") as writer:
        make_cohort(60).to_excel(writer, sheet_name="data", index=False)
        writer.sheets["data"].write(cell, "x")
    tracemalloc.start()
    with pytest.raises(
        ValueError, match=r"Sheet 'data' of stray.xlsx extends to row .* 428 values"
    ):
        prepare(path)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 10**7


def test_a_distant_cell_with_only_a_format_is_ignored(make_cohort, tmp_path, prepare):
    path = tmp_path / "formatted.xlsx"
    with pd.ExcelWriter(path, engine="xlsxwriter") as writer:
        make_cohort(60).to_excel(writer, sheet_name="data", index=False)
        writer.sheets["data"].write_blank("CQ1048576", None, writer.book.add_format({"bold": True}))
    assert len(prepare(path).features) == 60


@pytest.mark.parametrize("file_name", ["patients.csv", "patients.csv.gz"])
def test_a_file_above_the_size_limit_is_refused(
    make_cohort, save_table, prepare, monkeypatch, file_name
):
    path = save_table(pd.concat([make_cohort(10)] * 100), file_name)
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 10_000)
    with pytest.raises(ValueError, match="holds more than the limit"):
        prepare(path)


@pytest.mark.parametrize("suffix", [".csv.gz", ".csv.bz2", ".csv.xz", ".dta", ".parquet", ".data"])
def test_other_file_types_give_the_same_features(make_cohort, tmp_path, prepare, suffix):
    frame = make_cohort()
    path = tmp_path / f"patients{suffix}"
    if suffix == ".dta":
        frame.to_stata(path, write_index=False)
    elif suffix == ".parquet":
        if not find_spec("pyarrow"):
            pytest.skip("Writing Parquet needs pyarrow.")
        frame.to_parquet(path)
    else:
        frame.to_csv(path, index=False)
    pd.testing.assert_frame_equal(prepare(path).features, prepare(frame).features)


@pytest.mark.parametrize(
    ("file_name", "content", "message"),
    [
        ("a.sav", b"$FL2@(#) IBM SPSS", r"a.sav has an unsupported file type.*\.xlsx.*\.dta"),
        ("a.rds", gzip.compress(bytes(range(256)) * 9, mtime=0), "unsupported file type"),
        ("a.csv", b"PK\x03\x04\x14\x00\x06\x00\x08\x00\x00\x00!\x00", "unsupported file type"),
        ("a.csv.gz", b"age,outcome", "a.csv.gz cannot be decompressed"),
        ("a.dta", b"age,outcome" * 50, "a.dta cannot be read as a .dta file"),
    ],
    ids=lambda value: str(value)[:8],
)
def test_an_unsupported_or_damaged_file_raises(tmp_path, prepare, file_name, content, message):
    (tmp_path / file_name).write_bytes(content)
    with pytest.raises(ValueError, match=message):
        prepare(tmp_path / file_name)


@pytest.mark.parametrize("file_name", ["patients.csv", "patients.xlsx"])
def test_a_row_of_descriptions_is_named(make_cohort, save_table, get_error, prepare, file_name):
    frame = make_cohort()
    descriptions = ["Age in years", "Sex", "kg", "mg/dL", "mg/L", None, "Final diagnosis"]
    path = save_table(
        pd.concat([pd.DataFrame([descriptions], columns=frame.columns), frame]), file_name
    )
    message, arguments = get_error(path)
    assert "has 1 problem:\n1. Descriptions or units stand under the header (row 2)" in message
    pd.testing.assert_frame_equal(prepare(path, **arguments).features, prepare(frame).features)


@pytest.mark.parametrize("outcome", [None, 75, "-"])
def test_a_total_in_the_training_table_is_left_out(make_cohort, save_table, prepare, outcome):
    frame = make_cohort()
    frame["outcome"] = (frame.outcome == "ill").astype(int)
    total = frame.sum(numeric_only=True).to_dict() | {"age": "Total", "outcome": outcome}
    dataset = prepare(save_table(pd.concat([frame.astype(object), pd.DataFrame([total])])))
    pd.testing.assert_frame_equal(dataset.features, prepare(frame).features)
    assert dataset.notes == ["A total or an average was left out (row 302)."]


@pytest.mark.parametrize("n_rows", [8, 300])
def test_a_category_named_total_is_not_a_total(make_cohort, prepare, n_rows):
    frame = make_cohort(n_rows).assign(outcome=np.resize(["ill", "well"], n_rows))
    frame.insert(0, "gastrectomy", np.resize(["partial", "total", "total"], n_rows))
    assert len(prepare(frame).features) == n_rows


@pytest.mark.parametrize("target", [2, "2", "outcome"])
@pytest.mark.parametrize("file_name", ["patients.csv", "patients.xlsx"])
def test_a_file_with_no_header_says_so(make_cohort, save_table, prepare, target, file_name):
    frame = make_cohort()
    frame.loc[0, "crp"] = 2
    path = save_table(frame, file_name, header=False, float_format="%g")
    with pytest.raises(ValueError, match="has no header"):
        prepare(path, target)


@pytest.mark.parametrize(
    "names", [range(7), [*range(2018, 2024), "outcome"], [*range(400, 700, 50), 6]]
)
def test_numbers_may_be_column_names(make_cohort, save_table, prepare, names):
    frame = make_cohort().assign(sex=np.arange(300) % 2).set_axis(list(names), axis=1)
    assert prepare(save_table(frame), frame.columns[-1]).features.shape == (300, 6)


@pytest.mark.parametrize("file_name", ["patients.csv", "patients.xlsx"])
@pytest.mark.parametrize("n_first_rows", [5, 100, 250])
@pytest.mark.parametrize("change", [lambda f: f.assign(ward="A"), lambda f: f.iloc[:, ::-1]])
def test_an_appended_export_with_other_columns_raises(
    make_cohort, tmp_path, prepare, file_name, n_first_rows, change
):
    frame = make_cohort()
    blocks = frame[:n_first_rows], change(frame[n_first_rows:])
    rows = [*([list(block), *block.to_numpy().tolist()] for block in blocks)]
    path = tmp_path / file_name
    write_rows(path, rows[0] + rows[1])
    with pytest.raises(ValueError, match=rf"has another header.*\(row {n_first_rows + 2}\)"):
        prepare(path)


def test_values_only_in_rows_with_no_outcome_are_reported(make_cohort, get_error):
    frame = make_cohort().assign(record_id=range(300))
    forms = frame.drop(columns=["crp", "glucose"]), frame[["record_id", "crp", "glucose"]]
    message, arguments = get_error(pd.concat(forms).sort_index(kind="stable"))
    assert "['crp', 'glucose'] have values only in rows with no outcome" in message
    assert arguments == {"drop": ["crp", "glucose"]}


def test_the_encoding_is_named_if_it_is_assumed_or_unknown(make_cohort, save_table, prepare):
    frame = make_cohort().assign(ward=np.resize(["süd", "nord"], 300))
    assert "read as Windows-1252" in prepare(save_table(frame, encoding="cp1252")).notes[0]
    assert prepare(save_table(frame)).notes == []
    frame["ward"] = np.resize(["Ђаково", "Ѓорче"], 300)
    with pytest.raises(ValueError, match=r"encoding of patients\.csv is unknown"):
        prepare(save_table(frame, encoding="cp1251"))
