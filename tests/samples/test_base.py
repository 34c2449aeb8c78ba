import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from nutrispec import Spectra
from nutrispec.samples.base import JoinedCell


@pytest.fixture
def scans():
    ids = [f"<b>{i}" for i in range(300)]
    return Spectra.from_arrays(np.eye(300, 4), [900, 910, 920, 930], ids=ids, table={"fat": range(300)})


@pytest.mark.parametrize(("position", "row"), [(0, 0), (-1, 299), (np.int64(2), 2)])
def test_one_position_gives_one_row(scans, position, row):
    one = scans[position]
    assert (len(one), one.values.shape, one.column("fat").tolist()) == (1, (1, 4), [str(row)])


def test_iteration_and_empty_choices(scans):
    assert [one.ids[0] for one in scans[:2]] == ["<b>0", "<b>1"]
    assert scans[[]].values.shape == (0, 4)


@pytest.mark.parametrize("index", ["fat", (0, 1), 1.5, None])
def test_other_indices_are_refused(scans, index):
    with pytest.raises(TypeError, match="Index rows"):
        scans[index]


def test_short_text_and_an_escaped_table(scans):
    assert repr(scans) == "<Spectra: 300 rows; 4 bands, 900-930 nm; columns fat>"
    page = scans._repr_html_()
    assert "&lt;b&gt;9" in page
    assert "<b>" not in page
    assert page.count("<tr") < 15


def test_a_joined_cell_keeps_its_place(scans):
    table = scans.table.assign(
        oil=pd.Series([JoinedCell("1", f"lab.csv, row {i}") for i in range(300)], dtype=object)
    )
    copied = pickle.loads(pickle.dumps(replace(scans, table=table)))[5:]
    assert (copied.place_of(0, "OIL"), copied.place_of(0, "fat")) == ("lab.csv, row 5", "array, row 6")
