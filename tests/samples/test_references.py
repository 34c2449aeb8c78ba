import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nutrispec import InputError, Spectra
from nutrispec.nutrition.basis import Basis
from nutrispec.samples.lab_values import parse_lab_values
from nutrispec.samples.references import find_references

FAT = np.array([22.5, 40.1, 8.4, 5.9, 25.5, 10.6])
PROTEIN = np.array([16.7, 13.5, 20.5, 20.7, 15.5, 19.3])
WATER = 99 - FAT - PROTEIN
KCAL = 9 * FAT + 4 * PROTEIN
MEAT = {"nutrients": {"carbohydrate": 0}}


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
        ({"fat": [1, 2]}, {"targets": ["energy_kcal"]}, "Energy needs carbohydrate"),
        ({"fat dry basis": [1, 2], "protein as is": [1, 2]}, {}, "differ in basis"),
        ({"fat per serving": FAT, "protein_pct": PROTEIN}, {}, "differ in basis"),
        ({"fat (g/L)": FAT, "protein_pct": PROTEIN}, {}, "differ in basis"),
        ({"fat_pct": FAT}, {"basis": "portion"}, "share of the food"),
        ({"fat (g/g)": FAT}, {}, "cannot be g/g"),
        ({"water_pct": WATER / 100, "fat_pct": FAT / 100}, {"targets": ["fat_pct"]}, "fractions"),
        ({"dry_matter_pct": 1 - WATER / 100}, {}, "fractions"),
        ({"water_pct": WATER, "fat_pct": FAT / 100, "protein_pct": PROTEIN}, {}, "'fat_pct'.*fractions"),
        ({"water g/kg": WATER, "fat g/kg": FAT, "protein g/kg": PROTEIN}, {}, "sum to 9.9 g"),
        ({"water": WATER, "protein": PROTEIN + 60}, {}, "sum to 1"),
        ({"water": WATER, "fat": FAT, "protein": PROTEIN, "kcal": KCAL * 4.184}, {}, "4.18 times"),
        ({"fat": FAT / 4, "protein": PROTEIN / 4, "kcal": KCAL * 1.046}, MEAT, "4.18 times"),
        ({"fat": FAT, "protein": PROTEIN, "kJ": KCAL}, {"targets": ["kJ"]}, "0.239 times"),
        ({"fat": FAT, "protein": PROTEIN, "kcal": KCAL / 100}, {}, "0.01 times"),
        ({"fat": FAT / 4, "protein": PROTEIN / 4, "energy": KCAL * 1.046}, {}, "may be kJ"),
        ({"fat_pct": FAT, "oil_pct": FAT + 3}, {}, "'fat_pct' and 'oil_pct' both hold fat"),
        ({"lipid (mmol/L)": FAT}, {"nutrients": {"fat": "lipid (mmol/L)"}}, "cannot be turned"),
        ({"fat kcal": FAT}, {"nutrients": {"fat": "fat kcal"}}, "cannot be turned"),
    ],
)
def test_messages(table, choices, message):
    with pytest.raises(InputError, match=message):
        find_references(scans(**table), **choices)


@pytest.mark.parametrize(("unit", "size"), [("mg/g", 10), ("g/g", 0.01), ("µg/g", 1e4), ("g per 50 g", 0.5)])
def test_energy_is_the_same_in_any_unit(unit, size):
    data = scans(**{f"Fat ({unit})": FAT * size, f"Protein ({unit})": PROTEIN * size})
    assert find_references(data, **MEAT).values[:, -1] == pytest.approx(KCAL)


@pytest.mark.parametrize("targets", [(), ["energy_100g"]])
@pytest.mark.parametrize(("size", "unit"), [(1, "kcal"), (4.184, "kJ")])
def test_the_macronutrients_show_the_unit_of_energy(targets, size, unit):
    data = scans(energy_100g=KCAL * size / 4, fat_100g=FAT / 4, proteins_100g=PROTEIN / 4, carbs_100g=0 * FAT)
    energy = find_references(data, targets).panel.targets[0]
    assert (energy.unit, energy.scale) == (unit, pytest.approx(1 / size))


def test_flags_and_uncertainties_are_no_targets_but_dry_matter_is(caplog):
    data = scans(
        **{"cal": [0, 1] * 3, "Fat ±": FAT / 50, "fat": FAT, "protein": PROTEIN, "DM %": 100 - WATER}
    )
    with caplog.at_level("INFO", "nutrispec"):
        assert find_references(data, **MEAT).panel.names == ["fat", "protein", "DM %", "energy_kcal"]
    assert "Not read as amounts of a nutrient: 'cal', 'Fat ±'" in caplog.text


def test_a_second_column_that_says_the_same_is_named_and_left_out(caplog):
    with caplog.at_level("INFO", "nutrispec"):
        assert find_references(scans(kJ=np.round(KCAL * 4.2), kcal=KCAL)).panel.names == ["kcal"]
    assert "'kJ' says the same as 'kcal'" in caplog.text


@pytest.mark.parametrize(
    ("name", "basis"),
    [("pH", Basis.NONE), ("zinc_ppm", Basis.NONE), ("ndf_pct", Basis.AS_IS), ("sugar g/L", Basis.VOLUME)],
)
def test_only_amounts_are_per_100_g(name, basis):
    assert find_references(scans(**{name: FAT}), [name]).panel.basis is basis


def test_small_amounts_are_believed_where_they_can_be_true():
    assert find_references(scans(fat_pct=FAT / 100)).panel.names == ["fat_pct"]
    broth = scans(**{"fat g/100g": FAT / 100, "protein g/100g": PROTEIN / 100})
    assert find_references(broth, **MEAT).values[:, -1] == pytest.approx(KCAL / 100)
