import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nutrispec.errors import InputError
from nutrispec.nutrition.columns import AS_IS, DRY, PORTION, describe_column, parse_basis, recognise
from nutrispec.nutrition.energy import energy_mismatch


@pytest.mark.parametrize(
    ("name", "nutrient", "unit", "scale", "basis"),
    [
        ("Fat (%)", "fat", "g", 1, None),
        ("OIL_PCT", "fat", "g", 1, None),
        ("Total fat g/100g", "fat", "g", 1, None),
        ("fat_g_per_100g", "fat", "g", 1, None),
        ("Crude Protein (g/kg DM)", "protein", "g/kg", 0.1, DRY),
        ("Protéines", "protein", "", 1, None),
        ("protein as is", "protein", "", 1, AS_IS),
        ("Moisture", "water", "", 1, None),
        ("Energy (kJ/100 g)", "energy", "kJ", 1 / 4.184, None),
        ("energy_kcal_per_100g", "energy", "kcal", 1, None),
        ("kcal per serving", "energy", "kcal", 1, PORTION),
        ("Calories", "energy", "", 1, None),
        ("Alcohol % vol", "alcohol", "% vol", 0.789, None),
        ("mass_g", "mass", "g", 1, None),
    ],
)
def test_names(name, nutrient, unit, scale, basis):
    column = recognise(name)
    assert (column.nutrient, column.unit, column.basis) == (nutrient, unit, basis)
    assert column.scale == pytest.approx(scale)


@pytest.mark.parametrize(
    "name", ["saturated fat", "fat SD", "protein method", "milk_type", "fat/protein", "id", ""]
)
def test_other_columns_are_no_nutrient(name):
    assert recognise(name) is None


def test_carbohydrate_says_whether_it_includes_fibre():
    names = ["Total carbohydrate", "available carbohydrate", "carbohydrate"]
    assert [recognise(name).includes_fibre for name in names] == [True, False, None]


@given(st.text(max_size=30))
def test_any_name_is_read_alike_with_padding(name):
    assert describe_column(f"  {name} ") == describe_column(name)


def test_basis():
    assert [parse_basis(text) for text in ("as-is", "DRY", "per_portion", "per 100 g")] == [
        AS_IS,
        DRY,
        PORTION,
        AS_IS,
    ]
    with pytest.raises(InputError, match="as-is, dry, portion"):
        parse_basis("ounces")


def test_mismatch_by_hand():
    assert energy_mismatch(np.array([100, 0, 2]), np.array([150, 0, 0])) == pytest.approx([0.4, 0, 0.4])
