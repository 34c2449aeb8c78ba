import numpy as np
import pytest

from nutrispec.datasets.nir_simulation import simulate_foods
from nutrispec.errors import InputError


def test_the_default_is_the_papers_setting():
    foods = simulate_foods()
    assert foods.values.shape == (400, 256)
    assert foods.axis[[0, -1]].tolist() == [780, 1070]
    assert len(set(foods.ids)) == 400
    assert "simulated" in foods.source


def test_energy_is_usdas_own_and_near_449():
    table = simulate_foods().table
    energy = table.energy_kcal.astype(float)
    implied = table[["carbohydrate_g", "protein_g", "fat_g"]].astype(float) @ [4, 4, 9]
    assert 0.5 < np.median(abs(energy - implied)) < 10


def test_the_fat_band_follows_fat():
    foods = simulate_foods()
    at = lambda nm: foods.values[:, np.abs(foods.axis - nm).argmin()]  # noqa: E731
    assert np.corrcoef(2 * at(929) - at(919) - at(939), foods.table.fat_g.astype(float))[0, 1] > 0.85


def test_scans_of_one_food_share_its_id_and_differ():
    foods = simulate_foods(5, scans=3)
    assert len(set(foods.ids[:3])) == 1 and foods.table.food.nunique() == 5
    assert not np.allclose(foods.values[0], foods.values[1])


def test_the_seed_decides():
    np.testing.assert_array_equal(simulate_foods(9, seed=1).values, simulate_foods(9, seed=1).values)
    assert set(simulate_foods(9, seed=1).ids) != set(simulate_foods(9, seed=2).ids)


@pytest.mark.parametrize("options", [{"count": 0}, {"count": 10**6}, {"scans": 0}, {"noise": -1}])
def test_impossible_requests_are_refused(options):
    with pytest.raises(InputError, match="Cannot simulate"):
        simulate_foods(**options)
