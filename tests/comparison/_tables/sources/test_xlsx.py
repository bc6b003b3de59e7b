import pytest

from lberlib.comparison._tables.sources.xlsx import apply_padding_format


@pytest.mark.parametrize("width", [2, 6, 10])
def test_plain_padding_equals_that_of_a_format_string(width):
    numbers = [0, 7, 10, 100_200, 10**12]
    texts = [apply_padding_format(number, "0" * width) for number in numbers]
    assert texts == [f"{number:0{width}}" for number in numbers]


@pytest.mark.parametrize(
    ("number", "number_format", "expected"),
    [
        (1_020_304, r"000\-00\-0000", "001-02-0304"),
        (1_020_304, "000-00-0000", "001-02-0304"),
        (4_857_773_456, r"000\ 000\ 0000", "485 777 3456"),
        (7, '"P"0000', "P0007"),
        (7, r"\P\-000", "P-007"),
        (7, '"S1-"000', "S1-007"),
        (1_234_567, r"00\-00", "12345-67"),
    ],
)
def test_literals_keep_their_positions(number, number_format, expected):
    assert apply_padding_format(number, number_format) == expected
