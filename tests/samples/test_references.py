import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nutrispec import InputError, Spectra
from nutrispec.samples.lab_values import parse_lab_values
from nutrispec.samples.references import energy_outliers, find_references


def scans(ids=None, values=None, **table):
    count = len(next(iter(table.values())))
    values = np.random.default_rng(0).random((count, 5)) if values is None else values
    return Spectra.from_arrays(values, np.arange(900, 905), ids=ids, table=table)


def test_missing_marks_are_never_zero():
    values, unreadable = parse_lab_values(
        ["<0.1", "n.d.", "NA", "", "N/A", "-", "1.5", "2 %", "oops", "1e999"]
    )
    assert np.isnan(values[:6]).all()
    assert values[6:8].tolist() == [1.5, 2]
    assert unreadable.tolist() == [False] * 8 + [True] * 2


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_any_number_survives(number):
    assert parse_lab_values([repr(number)])[0][0] == number


def test_energy_is_never_computed_from_an_assumed_macronutrient():
    data = scans(fat=[10, 20], protein=[5, 6])
    assert find_references(data).panel.names == ["fat", "protein"]
    declared = find_references(data, nutrients={"carbohydrate": 1})
    assert declared.panel.names == ["fat", "protein", "energy_kcal"]
    assert declared.values[:, 2].tolist() == [114, 208]


@pytest.mark.parametrize(("carbohydrate", "kcal"), [(None, 161), ("total", 151), ("available", 171)])
def test_fibre_counts_only_when_its_place_is_known(carbohydrate, kcal):
    data = scans(fat=[1, 2], protein=[1, 2], carbs=[30, 2], fibre=[5, 1], alcohol=[4, 0])
    assert find_references(data, carbohydrate=carbohydrate).values[0, -1] == kcal


def test_a_declared_column_and_units_enter_energy():
    data = scans(**{"fat (g/kg)": [100, 50], "protein": [3, 4], "lactose_pct": [5, np.nan]})
    energy = find_references(data, nutrients={"carbohydrate": "LACTOSE_PCT"}).values[:, -1]
    assert energy[0] == pytest.approx(122)
    assert np.isnan(energy[1])


def test_kilojoules_typed_as_kcal_are_named():
    data = scans(fat=[10, 10], protein=[5, 5], carbs=[5, 5], energy_kcal=[130, 544])
    assert energy_outliers(find_references(data)).tolist() == [False, True]
    in_kj = scans(fat=[10, 10], protein=[5, 5], carbs=[5, 5], energy_kj=[544, 540])
    assert not energy_outliers(find_references(in_kj)).any()


def test_impossible_values_are_missing():
    assert np.isnan(find_references(scans(fat=[-999, 250, *range(10)])).values[:2]).all()


@pytest.mark.parametrize(
    ("table", "choices", "message"),
    [
        ({"fat": [1, "abc"]}, {}, r"row 2, column 'fat': found 'abc'"),
        ({"fat": [1, 2]}, {"targets": ["fatt"]}, "Did you mean 'fat'"),
        ({"fat": [150, 320]}, {}, "g/kg"),
        ({"fat": [0.2, 0.1], "protein": [0.2, 0.1], "carbs": [0, 0.5]}, {}, "could be fractions"),
        ({"size": [1, 2]}, {}, "`targets`"),
        ({"fat": [1, 2]}, {"targets": ["energy_kcal"]}, "--nutrient carbohydrate"),
        ({"fat dry basis": [1, 2], "protein as is": [1, 2]}, {}, "differ in basis"),
    ],
)
def test_messages(table, choices, message):
    with pytest.raises(InputError, match=message):
        find_references(scans(**table), **choices)
