from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nutrispec.datasets.tecator import load_tecator
from nutrispec.method.contract import Task
from nutrispec.nutrition.basis import Basis
from nutrispec.nutrition.panel import Panel
from nutrispec.nutrition.target import Target
from nutrispec.samples.targets.energy import with_energy
from nutrispec.trust.lab_errors.photos import photo_errors
from nutrispec.trust.screening import screen, screened_fit

MEAT = load_tecator()[0]
MEAT = MEAT[np.sort(np.unique(MEAT.values, axis=0, return_index=True)[1])]
LAB = MEAT.table[["water_pct", "fat_pct", "protein_pct"]].to_numpy(dtype=float)
WATER, FAT, PROTEIN = range(3)


def set_aside(y, x=MEAT.values):
    """The cells that are set aside, and the findings' texts."""
    y = y.reshape(len(y), -1)
    targets = tuple(Target(f"t{j}") for j in range(y.shape[1]))
    task = Task(x=x[: len(y)], y=y, targets=targets, groups=np.arange(len(y)), axis=MEAT.axis)
    screened = screen(task, Panel(targets, Basis.AS_IS), "absorbance")
    cells = [(int(screened.rows[row]), int(j)) for row, j in np.argwhere(np.isnan(screened.task.y))]
    return cells, " ".join(finding.text for finding in screened.findings)


@pytest.mark.parametrize("count", [30, 60, len(LAB)])
def test_sound_values_all_stay(count):
    assert set_aside(LAB[:count])[0] == []


@settings(max_examples=12, deadline=None, derandomize=True)
@given(
    rows=st.lists(st.integers(0, 59), min_size=1, max_size=7, unique=True),
    fault=st.sampled_from([(PROTEIN, 0), (FAT, 99.9), (WATER, -999), (PROTEIN, 99)]),
)
def test_placeholders(rows, fault):
    y = LAB[:60, fault[0]].copy()
    y[rows] = fault[1]
    cells, text = set_aside(y)
    assert cells == [(row, 0) for row in sorted(rows)]
    assert "looks like a placeholder" in text


@pytest.mark.parametrize(("first", "factor"), [(40, 0.01), (25, 0.01), (50, 10)])
def test_rows_in_another_unit(first, factor):
    y = LAB[:60, FAT if factor < 1 else PROTEIN].copy()
    y[first:] *= factor
    cells, text = set_aside(y)
    assert cells == [(row, 0) for row in range(first, 60)]
    assert "another unit" in text


def test_replicates_share_a_verdict_and_count_as_one_sample():
    """The replicates are simulated. One slip, seen thrice, is no habit that condemns other values."""
    x = np.tile(MEAT.values[:50], (3, 1))
    x = x + np.random.default_rng(0).normal(0, 1e-4, x.shape)
    y = LAB[:50, FAT].copy()
    y[7] *= 10
    target = (Target("fat"),)
    task = Task(
        x=x, y=np.tile(y, 3)[:, None], targets=target, groups=np.tile(np.arange(50), 3), axis=MEAT.axis
    )
    screened = screen(task, Panel(target, Basis.AS_IS), "absorbance")
    assert screened.rows[np.isnan(screened.task.y[:, 0])].tolist() == [7, 57, 107]


@pytest.mark.parametrize("count", [100, 900])
@pytest.mark.parametrize("gross", [-999, 1800])
def test_gross_faults_hide_no_typos(count, gross):
    """The scans are simulated mixtures of two meats."""
    random = np.random.default_rng(0)
    pairs, shares = random.integers(len(LAB), size=(count, 2)), random.dirichlet([1, 1], count)
    x = np.einsum("rp,rpb->rb", shares, MEAT.values[pairs])
    y = (shares * LAB[pairs, PROTEIN]).sum(axis=1)
    typos = np.flatnonzero(y < np.median(y))[: count // 30]
    y[typos] += 12
    y[-count // 20 :] = gross
    assert [row for row, _ in set_aside(y, x)[0]] == [*typos, *range(count - count // 20, count)]


def test_typos_within_the_range():
    y = LAB.copy()
    y[[10, 110], FAT] += 15, 9
    y[90, WATER] -= 14
    assert set_aside(y)[0] == [(10, FAT), (90, WATER), (110, FAT)]


def test_a_rare_true_value_survives():
    lean = np.flatnonzero(LAB[:, FAT] < 12)[:50]
    rows = [*lean, np.argmax(LAB[:, FAT])]
    assert set_aside(LAB[rows, FAT], MEAT.values[rows])[0] == []


@pytest.mark.parametrize("levels", [[0, 10, 12, 14, 16], [0, 0, 1, 2, 40]])
def test_true_zeros_and_a_food_apart_survive(levels):
    added = np.resize(levels, 80) * np.random.default_rng(0).uniform(0.9, 1.1, 80)
    assert set_aside(added, MEAT.values[:80] + added[:, None] * np.sin(MEAT.axis / 15) / 500)[0] == []


def plates():
    """Simulated plates: energy, fat, protein, carbohydrate and mass."""
    random = np.random.default_rng(0)
    mass = random.lognormal(5.3, 0.5, 120)
    grams = mass[:, None] * random.uniform(0.01, 0.15, (120, 3))
    grams[::9, 0] = 0
    return np.column_stack([grams @ [9, 4, 4], grams, mass]).round(2)


def screened_photos(y, columns=slice(None)):
    """The cells that are set aside, and the number of fits, for a method that errs by a third."""
    kinds = ["energy", "fat", "protein", "carbohydrate", "mass"][columns]
    panel = with_energy(Panel(tuple(Target(kind, kind) for kind in kinds), Basis.PORTION), True)
    estimates = (plates() * np.random.default_rng(1).lognormal(0, 0.3, y.shape))[:, columns]
    fits = []

    def fit(task):
        fits.append(task)
        return SimpleNamespace(held_out=SimpleNamespace(value=estimates))

    task = Task(x=None, y=y[:, columns], targets=panel.targets, groups=np.arange(len(y)))
    screened = screened_fit(task, panel, fit, None)[0]
    assert np.array_equal(fits[-1].y, screened.task.y, equal_nan=True)
    return np.argwhere(np.isnan(screened.task.y)).tolist(), len(fits)


def test_sound_photos_are_fitted_once():
    assert screened_photos(plates()) == ([], 1)


@pytest.mark.parametrize(
    ("column", "factor", "offset"),
    [
        (0, 4.184, 0),
        (0, 0, 9999),
        (0, 0, 0),
        (1, 0, 99.9),
        (2, 1000, 0),
        (4, 0.001, 0),
        (4, 0, 0),
        (4, 100, 0),
    ],
)
def test_faults_in_the_values_of_photos(column, factor, offset):
    y, rows = plates(), [5, 6, 7, 8]
    y[rows, column] = y[rows, column] * factor + offset
    assert screened_photos(y)[0] == [[row, column] for row in rows]


def test_a_slipped_decimal_point_where_photos_have_one_target():
    y = plates()
    row = np.argsort(y[:, 0])[70]
    y[row, 0] *= 10
    assert screened_photos(y, slice(1)) == ([[row, 0]], 2)


def test_a_true_zero_that_the_energy_confirms_survives():
    y = plates()
    row = np.argmin(np.abs(4 * y[:, 2] / y[:, 0] - 0.35))
    y[row, [0, 2]] -= y[row, 2] * 4, y[row, 2]
    assert screened_photos(y)[0] == []


def test_kilojoules_where_photos_have_only_energy():
    y = plates()
    rows = np.sort(np.argsort(y[:, 0])[70:110:5])
    y[rows, 0] *= 4.184
    found = [row for row, _ in screened_photos(y, slice(1))[0]]
    assert set(found) <= set(rows)
    assert len(found) >= 6


def test_a_block_in_another_unit_is_found_even_if_the_photos_learn_it():
    y = plates()[:, 4:]
    y[:25] *= 1000
    panel = Panel((Target("mass", "mass"),), Basis.PORTION)
    assert [error.row for error in photo_errors(y, 0.9 * y, panel)] == list(range(25))
