import numpy as np
import pytest

from nutrispec.errors import InputError
from nutrispec.samples.references import find_references
from nutrispec.samples.spectra import Spectra
from nutrispec.samples.subsets import with_subsets


def subsets(by=(), rows=24, **columns):
    random = np.random.default_rng(0)
    table = {name: np.resize(cells, rows) for name, cells in columns.items()} | {
        "fat": random.uniform(1, 9, rows)
    }
    spectra = Spectra.from_arrays(random.random((rows, 8)), np.arange(900, 908), table=table)
    return with_subsets(find_references(spectra, ["fat"]), spectra, by).subsets


def test_foods_come_first_then_batches_then_other_words():
    found = subsets(Herkunft=["a", "a", "b", "c"], Instrument=[1, 2, 3], Product=["Rye", "oat", "RYE", "Oat"])
    assert list(found) == ["Product", "Instrument", "Herkunft"]
    assert found.Product.cat.categories.tolist() == ["oat", "Rye"]


@pytest.mark.parametrize(
    "column",
    [
        {"fold": ["A", "B"]},
        {"split": ["train", "test"]},
        {"grain_weight": [1.5, 2.5]},
        {"food": ["rye"]},
        {"n": [1, 2]},
    ],
)
def test_other_columns_divide_nothing(column):
    assert subsets(**column) is None


def test_columns_that_divide_alike_count_once():
    assert list(subsets(food=["rye", "oat"], lot=["x", "y"])) == ["food"]


def test_named_columns_replace_those_found():
    assert list(subsets("N", food=["rye", "oat"], n=[1, 2, 3])) == ["n"]
    assert subsets("none", food=["rye", "oat"]) is None


def test_too_many_values_are_refused():
    with pytest.raises(InputError, match="1,001 values"):
        subsets("jar", rows=1001, jar=np.arange(1001))
