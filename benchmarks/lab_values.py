"""Replicates found with the ids taken away, and planted faults found among the lab values.

python benchmarks/lab_values.py
"""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from data import DATA

import nutrispec
from nutrispec.method.contract import Task
from nutrispec.nutrition.basis import Basis
from nutrispec.nutrition.panel import Panel
from nutrispec.nutrition.target import Target
from nutrispec.samples.groups import find_groups
from nutrispec.samples.spectra import Spectra
from nutrispec.trust.screening import screen

# The share of samples that each fault touches, and their wrong values, given the right ones and their column.
FAULTS: dict[str, tuple[float, Callable]] = {
    "0": (0.05, lambda values, column: 0 * values),
    "99.9": (0.1, lambda values, column: 0 * values + 99.9),
    "-999": (0.05, lambda values, column: 0 * values - 999),
    "fractions": (0.3, lambda values, column: values / 100),
    "g/kg": (0.25, lambda values, column: values * 10),
    "decimal point, up": (0.05, lambda values, column: values * 10),
    "decimal point, down": (0.05, lambda values, column: values / 10),
    "typo, 4 SD up": (0.03, lambda values, column: values + 4 * column.std()),
    "typo, 2 SD inwards": (
        0.03,
        lambda values, column: values + 2 * column.std() * np.where(values < np.median(column), 1, -1),
    ),
}


def sets() -> Iterator[tuple[str, Spectra, list[str], np.ndarray]]:
    """Each set, with its lab columns and its true samples."""
    for path in sorted([*DATA.glob("nir/*.csv"), *DATA.glob("classes/*.csv")]):
        if path.stem not in ("suite", "shifts"):
            spectra = nutrispec.read(path, x_unit="nm")
            column = next(
                name for name in ("product", "spectrum_group", "group", "sample_id") if name in spectra.table
            )
            targets = [name for name in spectra.table if name.endswith("_pct")]
            yield path.stem, spectra, targets, pd.factorize(spectra.column(column))[0]


def replicates(spectra: Spectra, targets: list[str], truth: np.ndarray) -> dict[str, float]:
    stripped = Spectra.from_arrays(spectra.values, spectra.axis, table=spectra.table[targets])
    rows = pd.DataFrame({"found": find_groups(stripped, None, targets)[0], "truth": truth})
    return {
        "rows": len(rows),
        "samples": rows.truth.nunique(),
        "groups": rows.found.nunique(),
        "parted": (rows.groupby("truth").found.nunique() > 1).sum(),
    }


def set_aside(spectra: Spectra, y: np.ndarray, groups: np.ndarray) -> np.ndarray:
    targets = tuple(Target(f"y{j}") for j in range(y.shape[1]))
    task = Task(x=spectra.values, y=y, targets=targets, groups=groups, axis=spectra.axis)
    screened = screen(task, Panel(targets, Basis.AS_IS), spectra.signal)
    found = np.zeros(y.shape, dtype=bool)
    found[screened.rows] = np.isnan(screened.task.y)
    return found


def planted(
    spectra: Spectra, y: np.ndarray, groups: np.ndarray, random: np.random.Generator
) -> Iterator[dict]:
    """Each fault in one random target of at most 80 samples."""
    samples = random.permutation(groups.max() + 1)[:80]
    rows = np.isin(groups, samples)
    for name, (share, fault) in FAULTS.items():
        wrong = np.isin(groups[rows], random.permutation(samples)[: max(1, round(share * len(samples)))])
        j = random.integers(y.shape[1])
        values = y[rows]
        values[wrong, j] = fault(values[wrong, j], y[rows, j])
        found = set_aside(spectra[rows], values, groups[rows])
        yield {"fault": name, "found": found[wrong, j].mean(), "others": found.sum() - found[wrong, j].sum()}


def beside_placeholders(spectra: Spectra, y: np.ndarray, groups: np.ndarray) -> dict:
    """The larger typo, in a column of which 5% is -999 too."""
    random = np.random.default_rng(3)
    samples = random.permutation(groups.max() + 1)[:80]
    rows = np.isin(groups, samples)
    share, fault = FAULTS["typo, 4 SD up"]
    wrong = np.isin(groups[rows], samples[: max(1, round(share * len(samples)))])
    blank = np.isin(groups[rows], samples[-max(1, round(0.05 * len(samples))) :])
    j = random.integers(y.shape[1])
    values = y[rows]
    values[wrong, j] = fault(values[wrong, j], y[rows, j])
    values[blank, j] = -999
    found = set_aside(spectra[rows], values, groups[rows])
    others = found.sum() - found[wrong | blank, j].sum()
    return {"fault": "typo, 4 SD up, beside -999", "found": found[wrong, j].mean(), "others": others}


if __name__ == "__main__":
    random = np.random.default_rng(2)
    grouped, faults = [], []
    for name, spectra, targets, truth in sets():
        grouped.append({"set": name, **replicates(spectra, targets, truth)})
        if targets:
            y = spectra.table[targets].to_numpy(dtype=float)
            grouped[-1] |= {"lab_values": y.size, "set_aside": set_aside(spectra, y, truth).sum()}
            faults += [*planted(spectra, y, truth, random), beside_placeholders(spectra, y, truth)]
    print(pd.DataFrame(grouped).to_string(index=False))
    print(pd.DataFrame(faults).groupby("fault", sort=False).agg({"found": "mean", "others": "sum"}).round(2))
