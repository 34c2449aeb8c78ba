import numpy as np
import pytest

from nutrispec import InputError, Spectra
from nutrispec.samples.days import as_days
from nutrispec.samples.references import find_references


def references(batch=None, **table):
    values = np.random.default_rng(0).random((12, 5))
    scans = Spectra.from_arrays(values, np.arange(5), table={"fat": np.arange(1, 13), **table})
    return find_references(scans, batch=batch)


@pytest.mark.parametrize(
    "name", ["day", "WEEK", "Harvest year", "LotNo", "batch_id", "Instrument", "scandate"]
)
def test_plain_names_are_found(name):
    found = references(**{name: [10, 9, 2] * 4})
    assert (found.batch_column, found.batch_names) == (name, ("2", "9", "10"))
    assert found[:3].batches.tolist() == [2, 1, 0]


@pytest.mark.parametrize("name", ["plot", "cooking time", "time", "storage days", "lactation week", "id"])
def test_other_names_are_not(name):
    assert references(**{name: [1, 2, 3] * 4}).batches is None


@pytest.mark.parametrize("cells", [["a"] * 12, list(range(12)), ["a", "b"] + [""] * 10])
def test_a_column_that_does_not_divide_the_samples_is_passed_over(cells):
    assert references(lot=cells).batches is None


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-03-05T09:15:00+01:00", "2024-03-25 23:59"],
        ["05/03/2024 9:15", "25/03/2024"],
        ["3/5/24 9:15 PM", "3/25/24"],
        ["5.3.2024", "2024/03/25"],
        ["5 Mar 2024", "March 25, 2024 at 10:00"],
        ["20240305", "20240325_101500"],
        ["45356.4", "45376"],
        ["1709630100", "1711360800"],
    ],
)
def test_dates_in_any_spelling(cells):
    assert as_days(cells) == ["2024-03-05", "2024-03-25"]


def test_timestamps_count_by_their_day():
    found = references(Timestamp=[f"2024-03-0{1 + i // 4} 10:{i:02}" for i in range(12)])
    assert found.batches.tolist() == [0] * 4 + [1] * 4 + [2] * 4


def test_the_choice_among_several(caplog):
    table = {"instrument": list("ab") * 6, "day": list("uvwxyz") * 2, "lot": list("ABCabc") * 2}
    with caplog.at_level("INFO", "nutrispec"):
        assert references(**table).batch_names == ("A", "B", "C")
    assert "Of instrument, day, lot" in caplog.text
    assert references("DAY", **table).batch_column == "day"
    assert references("none", **table).batches is None
    with pytest.raises(InputError, match="no column 'farm'"):
        references("farm", **table)
