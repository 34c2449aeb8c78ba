import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from nutrispec.method.loss import uncertainty_loss
from nutrispec.nutrition.energy import energy_mismatch


def tensor(values):
    return torch.tensor(values, dtype=torch.float64, requires_grad=True)


def u_of(foods):
    """Columns: energy, carbohydrate, protein, fat."""
    return energy_mismatch(foods[:, 0], 4 * foods[:, 1] + 4 * foods[:, 2] + 9 * foods[:, 3])


@pytest.mark.parametrize(
    ("food", "wanted"),
    [
        ([200, 10, 10, 10], 30 / 185),
        ([170, 10, 10, 10], 0),
        ([0, 0, 0, 0], 0),  # water
        ([1, 0, 0, 0], 1 / 5),  # the floor
        ([100, 0, 0, 0], 2),
        ([-40, 10, 0, 0], 2),
    ],
)
def test_equation_3_by_hand(food, wanted):
    assert u_of(tensor([food])).item() == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        # Squared errors are 5 and 0.25; U is 0.5 and 0. exp(0.5) = 1.6487213, ln(0.501) = -0.6911492.
        ({}, (3.0326533 + 0.0030885 + 0.25 - 0.0590776) / 2),
        ({"alpha": 2, "beta": 0.1}, (1.5163266 + 0.0308851 + 0.125 - 0.5907755) / 2),
        ({"alpha": 0.5, "beta": 0}, (5 + 0.25) / 2),  # the divisor never falls below 1
    ],
)
def test_equation_4_by_hand(options, wanted):
    loss = uncertainty_loss(tensor([[1, 2], [0, 0.5]]), torch.zeros(2, 2), tensor([0.5, 0]), **options)
    assert loss.item() == pytest.approx(wanted, abs=1e-6)


@pytest.mark.parametrize(("through", "wanted"), [(False, 0), (True, -4 * math.exp(-0.5))])
def test_gradient_through_the_weight_is_an_option(through, wanted):
    u = tensor([0.5])
    uncertainty_loss(tensor([[2]]), torch.zeros(1, 1), u, beta=0, weight_gradient=through).backward()
    assert u.grad.item() == pytest.approx(wanted)


def test_missing_targets_add_no_loss_and_no_gradient():
    predicted = tensor([[3, 7]])
    loss = uncertainty_loss(predicted, torch.tensor([[1, math.nan]]), tensor([0]), beta=0)
    loss.backward()
    assert loss.item() == 4
    assert predicted.grad.tolist() == [[4, 0]]


def test_shapes_that_would_broadcast_are_refused():
    with pytest.raises(ValueError, match="less its last axis"):
        uncertainty_loss(torch.zeros(3, 4), torch.zeros(3, 4), torch.zeros(3, 1))


@given(st.lists(st.just(0.0) | st.floats(-900, 900), min_size=4, max_size=4), st.booleans())
def test_gradients_stay_finite(food, through):
    foods = torch.tensor([food, [0.0] * 4], requires_grad=True)
    loss = uncertainty_loss(foods, torch.zeros(2, 4), u_of(foods), beta=0.1, weight_gradient=through)
    loss.backward()
    assert loss.isfinite() and foods.grad.isfinite().all()
