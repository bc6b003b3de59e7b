from itertools import zip_longest

import pandas as pd
import pytest

from lberlib.comparison._tables.sources.files import open_table

HEADER = ["Größe", "Creatinine, mg/dL", "outcome"]
ROWS = [["1", "0.9", "sí"], ["2", "1.4", "no"], ["3", "€2", "no"]]


def format_table(separator, header=HEADER):
    """Return ``header`` and ROWS as text, quoted if the separator occurs in a column name."""
    template = '"{}"' if separator in ", " else "{}"
    return "".join(separator.join(map(template.format, row)) + "\r\n" for row in [header, *ROWS])


def write_and_read(tmp_path, content, target="outcome"):
    """Save ``content`` as a file, open it, and return its header and its rows as text."""
    path = tmp_path / "table.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    table = open_table(path, [target], numeric_names=())
    table.get_column_name(target)
    return [table.frame.columns.tolist(), *table.frame.to_numpy().tolist()]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("separator", ",;\t| ")
def test_excel_and_r_text_formats_are_read(tmp_path, encoding, separator):
    assert write_and_read(tmp_path, format_table(separator).encode(encoding)) == [HEADER, *ROWS]


@pytest.mark.parametrize(
    "preamble",
    [
        "Renal study\n\n\n",
        "Renal study, outcome, ward 4, 2024, final\n",
        "outcome\n",
        "Patients and their outcome in 2024\n\n",
        "sep=;\n",
        "Patient;;Result\n",
        "Renal study;;\n;;\n",
    ],
)
@pytest.mark.parametrize("separator", ",;")
def test_rows_above_the_header_are_skipped(tmp_path, preamble, separator):
    assert write_and_read(tmp_path, preamble + format_table(separator)) == [HEADER, *ROWS]


def test_blank_rows_and_a_repeated_header_are_skipped(tmp_path):
    assert write_and_read(tmp_path, format_table(";") + ";;\n\n" + format_table(";")) == [
        HEADER,
        *ROWS,
        *ROWS,
    ]


def test_row_names_from_r_do_not_shift_the_columns(tmp_path):
    assert write_and_read(tmp_path, format_table(" ", HEADER[1:])) == [
        ["Unnamed: 0", *HEADER[1:]],
        *ROWS,
    ]


def test_trailing_separators_do_not_shift_the_columns(tmp_path):
    assert write_and_read(tmp_path, "a,outcome\n1,x,\n2,y,\n") == [
        ["a", "outcome"],
        [*"1x"],
        [*"2y"],
    ]


def test_spaces_after_separators_and_short_rows_are_read(tmp_path):
    rows = write_and_read(tmp_path, 'outcome, a, b\nx, "1,5", 2\ny\nx, 3, "4\r\n5"\n')
    assert [rows[1], rows[2][0], rows[3]] == [["x", "1,5", "2"], "y", ["x", "3", "4\r\n5"]]


def test_a_padded_title_is_not_the_header_even_if_the_target_is_misspelled(tmp_path):
    with pytest.raises(ValueError, match=r"nearest names are \['outcome'"):
        write_and_read(tmp_path, "Renal study;;\n" + format_table(";"), "outcom")


def test_a_cell_may_span_lines(tmp_path):
    assert write_and_read(tmp_path, 'a,outcome\n"1\n2",x\n3,y')[1] == ["1\n2", "x"]


@pytest.mark.parametrize(
    ("content", "target", "message"),
    [
        ("", "outcome", "is empty"),
        ("\n\n", "outcome", "is empty"),
        ("1,0.9,ill\n2,1.4,well\n", "outcome", r"\['1', '0.9', 'ill'\], holds values. Add a row"),
        ("0,0,ill\n2,1.4,well\n", "outcome", "holds values. Add a row"),
        (format_table(";"), "no", "a value in the column 'outcome'"),
        (format_table(";"), "outcom", r"nearest names are \['outcome'"),
        ("Renal study\n" + format_table(";"), "outcom", r"nearest names are \['outcome'"),
        (format_table(","), "zzz", "It has .'Größe'"),
        ("a,a,outcome\n1,2,x\n", "outcome", "several columns named 'a'"),
        ('a,outcome\n1,x\n"2,y\n3,x\n4,y\n', "outcome", "quotation mark"),
        ('a,outcome\n1,x\n"2,y\n' + "3,x\n" * 50_000, "outcome", "quotation mark"),
        (b"\x81\x8d\xff\x00", "outcome", "Save it as CSV UTF-8"),
    ],
    ids=lambda value: str(value)[:14],
)
def test_an_unusable_file_raises_with_its_cause(tmp_path, content, target, message):
    with pytest.raises(ValueError, match=message):
        write_and_read(tmp_path, content, target)


def test_a_header_without_rows_is_read_but_cannot_be_trained_on(prepare_table, tmp_path):
    assert write_and_read(tmp_path, "a,y\n", "y") == [["a", "y"]]
    with pytest.raises(ValueError, match=r"table\.csv is empty"):
        prepare_table(tmp_path / "table.csv")


def write_and_read_workbook(tmp_path, **rows_by_sheet):
    path = tmp_path / "book.XLSX"
    with pd.ExcelWriter(path, engine="xlsxwriter") as writer:
        for sheet_name, rows in rows_by_sheet.items():
            cells = pd.DataFrame(zip_longest(*rows)).T
            cells.to_excel(writer, sheet_name=sheet_name, header=False, index=False)
    return open_table(str(path), ["outcome"]).frame


def test_the_sheet_with_the_target_in_its_header_is_selected(tmp_path):
    data = [["Renal study"], [], ["code", "gravity", "outcome"], ["007", 1.008, "NA"]]
    data += [["008", 1.01, "EU"]] * 5
    legend = [["variable", "meaning"], ["outcome", "region"], ["code", "patient"], ["gravity", "g"]]
    unrelated = [["a", "b", "c", "d"]] + [[1, 2, 3, 4]] * 50
    frame = write_and_read_workbook(
        tmp_path, cover=[["outcome"]], empty=[], legend=legend, data=data, unrelated=unrelated
    )
    assert frame.iloc[0].to_dict() == {"code": "007", "gravity": 1.008, "outcome": "NA"}


def test_two_sheets_with_the_same_header_raise(tmp_path):
    with pytest.raises(
        ValueError, match=r"sheets \['a', 'b'\] of book\.XLSX have the same columns"
    ):
        write_and_read_workbook(tmp_path, a=[HEADER, *ROWS], b=[["2024"], HEADER, *ROWS[:2]])


def test_an_invalid_source_or_column_name_raises(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"no file 'absent\.csv' in"):
        open_table(tmp_path / "absent.csv", [])
    with pytest.raises(TypeError, match="DataFrame or a file's path; got list"):
        open_table([[1]], [])
    with pytest.raises(TypeError, match="name of a column; got a Series"):
        open_table(pd.DataFrame({"a": [1]}), []).get_column_name(pd.Series([1]))
    (tmp_path / "text.xlsx").write_text("a,b")
    with pytest.raises(ValueError, match=r"text\.xlsx cannot be opened as a workbook"):
        open_table(tmp_path / "text.xlsx", [])


@pytest.mark.parametrize(
    "columns", [{"My study": ["age"], "Unnamed: 1": ["outcome"]}, {"age;outcome": ["1;a"]}]
)
def test_the_error_for_a_misparsed_frame_suggests_the_file_path(columns):
    with pytest.raises(ValueError, match="give the file's path"):
        open_table(pd.DataFrame(columns), []).get_column_name("outcome")
