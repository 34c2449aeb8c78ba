import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nutrispec.errors import InputError
from nutrispec.nutrition.basis import Basis
from nutrispec.nutrition.columns import describe_column, parse_basis, recognise
from nutrispec.nutrition.energy import energy_mismatch

KJ = 1 / 4.184
# The nutrient, its grams or kcal per 100 g in one unit, the basis, and the spellings.
SPELLINGS = [
    (
        "fat",
        1,
        None,
        "Fat (%); OIL_PCT; %Fat; FatPct; Total fat g/100g; fat_g_per_100g; fat_100g; Fat [g/100 g]",
    ),
    (
        "fat",
        1,
        None,
        "Fat (% w/w); fat wt%; Fat, % m/m; Fat (g%); Fett in %; Matières grasses (g pour 100 g)",
    ),
    ("fat", 1, None, "Total lipid (fat) (g); Fat (g 100 g-1); fat (g·100g⁻¹); fatPer100g; Fat (Soxhlet) %"),
    ("fat", 1, None, "Ether extract (%); fat, grams per 100 grams; Fat % by weight; fat_g100g; Fat (mass %)"),
    ("fat", 0.1, None, "Fat (mg/g); fat_mg_g; fat_mg_per_g; Fat (g/kg); Fat g kg-1; fat (mg·g⁻¹); Fat ‰"),
    ("fat", 100, None, "Fat (g/g); fat_g_per_g; fat fraction; Fat (kg/kg); Fat (mass fraction); fat_frac"),
    ("fat", 1e-3, None, "Fat (mg/100 g); fat mg%; fat_mg"),
    ("fat", 1e-4, None, "Fat (µg/g); Fat (μg/g); fat ug/g; fat mcg/g; Fat (mg/kg); fat ppm"),
    ("fat", 1e-6, None, "Fat (µg/100g); Fat (µg)"),
    ("fat", 100 / 30, None, "Fat (g/30 g); fat per 30g"),
    ("fat", 0.1, Basis.VOLUME, "Fat (g/L); fat g l-1; fat mg/mL"),
    ("fat", 1, Basis.VOLUME, "Fat (g/100 ml); fat g/dL; Fat (% w/v); fat_100ml"),
    ("fat", 1, Basis.DRY, "Fat in dry matter (%); fat_pct_dm; Fat (% d.b.); fat, % of dry weight; Fat %/DM"),
    ("fat", 1, Basis.PORTION, "fat_serving; Fat (g/serving); fat g per portion"),
    ("protein", 0.1, Basis.DRY, "Crude Protein (g/kg DM); CP g kg-1 DM; protein (mg/g dw)"),
    ("protein", 1, None, "Protéines; Eiweiß (g); Protein (N x 6.25), %; proteins_100g; Protein Kjeldahl"),
    ("protein", 1, Basis.AS_IS, "protein as is; Protein (% as fed); protein_wb; Protein (g/100 g FW)"),
    ("water", 1, None, "Moisture; H2O %; Feuchte [%]; moisture content (%)"),
    (
        "dry matter",
        1,
        None,
        "dry_matter_pct; DM; DM (%); Dry Matter; DryMatter; Total solids %; Matière sèche",
    ),
    ("dry matter", 0.1, Basis.AS_IS, "DM (g/kg fresh weight)"),
    ("energy", 1, None, "energy_kcal_per_100g; Calories; energy-kcal_100g; kcal; energy_100g; Energy (kCal)"),
    ("energy", KJ, None, "Energy (kJ/100 g); energy-kj_100g; Brennwert kJ; kJ per 100g; Energy (kilojoules)"),
    ("energy", 100, None, "Energy (kcal/g); kcal_per_g; Energy density (kcal g-1); Energy (Mcal/kg)"),
    ("energy", 100 * KJ, None, "Energy (kJ/g); Energy MJ/kg"),
    ("energy", 0.1, None, "Energy (kcal/kg)"),
    ("energy", 0.1 * KJ, None, "Energy (J/g); energy kJ/kg"),
    ("energy", 1, Basis.PORTION, "kcal per serving; Calories/portion"),
    (
        "alcohol",
        0.789,
        None,
        "Alcohol % vol; ABV; abv_pct; Ethanol (% v/v); alcohol by volume; Alkohol Vol.-%",
    ),
    ("mass", 1, None, "mass_g; Weight (grams); net weight"),
    ("mass", 28.349523125, None, "weight_oz"),
]
NO_NUTRIENT = """saturated fat; fat SD; protein method; milk_type; fat/protein; id; ; Fat ±; Fat +/-; Δ fat; fat²
; fat_pct.1; fat 2; Fat (% DV); Fat (% energy); fat kcal; Calories from fat; Energy (%); Energy (g); Fat (mmol/L)
; Fat (g/cup); Fat (% vol); fat (g/kg) (%); Energy (kJ/kcal); water activity; dry weight (g); weight %; fat 脂肪酸
; Protein (% at 12% moisture); log fat; fat >; fat-free mass; Fat (g/0 g); NDF (% DM); fat per
; pH; J; Alcohol (g) vol"""


@pytest.mark.parametrize(("nutrient", "scale", "basis", "names"), SPELLINGS)
def test_spellings(nutrient, scale, basis, names):
    for name in names.split("; "):
        column = describe_column(name)
        assert (column.nutrient, column.scale, column.basis) == (nutrient, pytest.approx(scale), basis), name


def test_anything_left_over_means_no_nutrient():
    assert [name for name in NO_NUTRIENT.split(";") if recognise(name)] == []


def test_units_are_spelled_for_people():
    names = ["Fat %", "fat_mg_g", "Energy kj/100g", "fat ug per kg", "energy_100g", "ABV"]
    assert [describe_column(name).unit for name in names] == ["g", "mg/g", "kJ", "µg/kg", "", "% vol"]


@given(
    above=st.sampled_from([("µg", 1e-6), ("mg", 1e-3), ("g", 1), ("kg", 1e3)]),
    below=st.sampled_from([("mg", 1e-3), ("g", 1), ("100g", 100), ("250 g", 250), ("kg", 1e3)]),
    form=st.sampled_from(["Fat ({}/{})", "fat_{}_per_{}", "FAT [{} / {}]", "fat, {} {}"]),
)
def test_any_numerator_goes_with_any_denominator(above, below, form):
    assert recognise(form.format(above[0], below[0])).scale == pytest.approx(100 * above[1] / below[1])


def test_carbohydrate_says_whether_it_includes_fibre():
    names = ["Total carbohydrate", "available carbohydrate", "carbohydrate"]
    assert [recognise(name).includes_fibre for name in names] == [True, False, None]


@given(st.text(max_size=30))
def test_any_name_is_read_alike_with_padding(name):
    assert describe_column(f"  {name} ") == describe_column(name)


def test_basis():
    typed = ["as-is", "DRY", "per_portion", "per 100 g", "per 100ml"]
    assert [parse_basis(text) for text in typed] == ["as-is", "dry", "portion", "as-is", "volume"]
    with pytest.raises(InputError, match="as-is, dry, portion"):
        parse_basis("ounces")


def test_mismatch_by_hand():
    assert energy_mismatch(np.array([100, 0, 2]), np.array([150, 0, 0])) == pytest.approx([0.4, 0, 0.4])
