"""Random untidy tables need at most one pasted line, and their new rows can always be encoded."""

import datetime

import numpy as np
import pandas as pd
import pytest

from lberlib.comparison._encoding import make_encoder
from lberlib.comparison._tables.new_rows import open_new_table, read_new_rows

N_ROWS = 60
ODD_CELLS = [
    *(None, "", " ", "?", "??", "-", ".", "pending", '"', "é", "a\nb", "Total"),
    *("<5", "5 H", "12 kg", "12%", "(3)", "1,234", "1.234", "007", "1e999", "120/80", "14:35"),
    *("01/02/2024", "2024-02-31", "9999-12-31", 0, 999, -99, 45_000, 10**19, 1e40, np.inf, True),
    *(datetime.date(2020, 1, 1), datetime.time(1, 2), datetime.timedelta(hours=30)),
]


def make_columns(rng):
    """Return a clean column of each kind."""
    days = pd.Timestamp("2020") + pd.to_timedelta(rng.integers(900, size=N_ROWS), "D")
    return {
        "count": rng.integers(5, size=N_ROWS),
        "ratio": [f"{value:.1f}%" for value in rng.uniform(5, 95, N_ROWS)],
        "sex": rng.choice([*"FM"], N_ROWS),
        "seen": days,
        "born": days.strftime("%d/%m/%Y"),
        "bp": [f"{high}/{low}" for high, low in rng.integers(60, 200, (N_ROWS, 2))],
        "arrival": [f"{hour}:{minute:02}" for hour, minute in rng.integers(24, size=(N_ROWS, 2))],
        "stay": pd.to_timedelta(rng.integers(9999, size=N_ROWS), "s"),
        "patient_id": np.arange(N_ROWS) // 2,
    }


def damage_cells(frame, rng):
    frame = frame.astype(object)
    for _ in range(8):
        row_index, column_index = rng.integers(frame.shape)
        frame.iat[row_index, column_index] = ODD_CELLS[rng.integers(len(ODD_CELLS))]
    return frame


@pytest.mark.parametrize("seed", range(40))
def test_one_pasted_line_resolves_a_random_table(seed, prepare, get_error, save_table):
    rng = np.random.default_rng(seed)
    clean_frame = pd.DataFrame(make_columns(rng))
    fixed_columns = {"marker": rng.normal(size=N_ROWS), "outcome": np.arange(N_ROWS) % 2}
    frame = damage_cells(clean_frame, rng).assign(**fixed_columns)
    frame.loc[0, "marker"] = 999
    source = save_table(frame) if seed % 2 else frame
    dataset = prepare(source, **get_error(source)[1])
    assert len(dataset.features) == N_ROWS

    encoder = make_encoder(dataset.column_kinds, seed)
    encoder.fit_transform(dataset.features)
    new_frame = damage_cells(clean_frame.assign(marker=0.5).head(5), rng)
    new_rows = read_new_rows(open_new_table(new_frame, dataset.schema), dataset.schema)
    assert np.isfinite(encoder.transform(new_rows.features).astype(np.float32)).all()
