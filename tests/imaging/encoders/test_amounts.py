"""Sums over regions, lists of ingredients and a known quantity, on made-up features."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nutrispec.imaging.heads.blend import fit_shares
from nutrispec.imaging.heads.cell_sums import fit_cell_sums
from nutrispec.imaging.heads.predictor import with_known
from nutrispec.imaging.heads.quantities import fit_quantities
from nutrispec.samples.ingredients import ingredient_amounts


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["rice:120;beef:85.5", "Rice : 30", ""], [[120, 85.5], [30, 0], [0, 0]]),
        (["rice 120 g; beef 85,5 g", "rice (30g)"], [[120, 85.5], [30, 0]]),
        (["rice, beef", "rice,rice"], [[1, 1], [2, 0]]),
        (["rice|menu 2", "rice"], [[1, 1], [1, 0]]),
        (["", ""], [[], []]),
    ],
)
def test_lists_are_read_as_people_write_them(cells, expected):
    assert ingredient_amounts(cells).tolist() == expected


@given(st.lists(st.text(max_size=20), min_size=1, max_size=5))
def test_any_text_gives_amounts(cells):
    amounts = ingredient_amounts(cells)
    assert len(amounts) == len(cells)
    assert (amounts >= 0).all()


def test_sums_count_the_cells_of_a_food():
    random = np.random.default_rng(0)
    is_food = random.random((200, 16)) < random.uniform(0.1, 0.9, (200, 1))
    cells = (random.normal(size=(200, 16, 8)) / 2 + 2 * is_food[..., None] - 1).astype(np.float32)
    amounts = (is_food.sum(axis=1, keepdims=True) + 1) / 9
    sums, held_out = fit_cell_sums(cells[:100], amounts[:100], np.arange(100), 0)
    assert np.abs(held_out - amounts[:100]).mean() < 0.06
    assert np.abs(sums(cells[100:]) - amounts[100:]).mean() < 0.06


def test_a_useless_estimate_gets_no_share():
    random = np.random.default_rng(0)
    amounts = random.uniform(0.5, 1.5, (200, 1))
    estimates = amounts + random.normal(size=(3, 200, 1)) * np.array([0.1, 0.1, 2])[:, None, None]
    shares, held_out = fit_shares(estimates, amounts, np.arange(200), np.arange(200) % 5)
    assert shares[:, 0] == pytest.approx([0.5, 0.5, 0], abs=0.1)
    assert np.abs(held_out - amounts).mean() < 0.8 * np.abs(estimates[0] - amounts).mean()


def test_ingredients_help_and_their_held_out_errors_foretell_new_ones():
    random = np.random.default_rng(0)
    foods = np.eye(12)[random.integers(0, 12, (700, 2))].sum(axis=1)
    views = foods @ random.normal(size=(12, 60)) + 2 * random.normal(size=(700, 60))
    y = foods @ random.uniform(50, 500, (12, 1))
    lists = foods[:200] * (np.arange(200) % 20 > 0)[:, None]  # a few rows have none
    errors = []
    for ingredients in (None, lists):
        head, held_out, _ = fit_quantities(
            {"pooled": views[:200]}, None, y[:200], [0], np.arange(200), 0, ingredients
        )
        errors.append(np.abs(head.estimate({"pooled": views[200:]})[0] - y[200:]).mean())
        assert errors[-1] == pytest.approx(np.abs(held_out - y[:200]).mean(), rel=0.2)
    assert errors[1] < 0.95 * errors[0]


def test_a_known_weight_scales_an_amount_and_leaves_a_density():
    random = np.random.default_rng(0)
    x = random.normal(size=(400, 4))
    weight = random.uniform(50, 500, 400)
    density = np.exp(x[:, 0] / 3 + random.normal(size=400) / 50)
    y = np.column_stack([density * weight, density])
    views = with_known({"pooled": x[:200]}, weight[:200])
    head, _, _ = fit_quantities(views, None, y[:200], [0, 1], np.arange(200), 0)
    value, spread = head.estimate(with_known({"pooled": x[200:]}, weight[200:]))
    assert (np.abs(value / y[200:] - 1).mean(axis=0) < 0.04).all()
    _, far_spread = head.estimate(with_known({"pooled": x[200:]}, np.full(200, 2000.0)))
    assert (far_spread > 10 * spread).mean() > 0.9
