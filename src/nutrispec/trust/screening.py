"""Finding the training scans and lab values that would wreck a fit, whatever the method."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from nutrispec.method.contract import Task
from nutrispec.nutrition.panel import Panel
from nutrispec.spectral.blend import auto
from nutrispec.spectral.blend.members import Member
from nutrispec.spectral.preprocessing import View
from nutrispec.trust.diagnosis import diagnose, mix_ups
from nutrispec.trust.novelty import DISTANCES, Novelty, held_out_scores

_SUSPECT, _CORRUPT = 2.0, 20.0  # times the distance that nine in ten scans stay under
_GROSS = 14.0  # robust standard deviations
_ROUNDS = 3
_QUICK_BLEND = [
    Member(View(False)),
    Member(View(False, 1, 0.05)),
    Member(View(False, 2, 0.1), normalised=True, length=25),
    Member(View(True, 1, 0.05)),
    Member(View(True, 1, 0.05), length=4, whitening=1.5),
]


@dataclass(frozen=True)
class Finding:
    row: int | np.integer
    text: str
    action: str


@dataclass(frozen=True, eq=False)
class Screened:
    task: Task  # what the method learns from
    rows: np.ndarray  # the original positions of its rows
    lab_values: np.ndarray  # for those rows, with the doubtful ones missing
    novelty: Novelty
    scores: np.ndarray  # held-out novelty of those rows
    findings: list[Finding]


def screen(task: Task, panel: Panel, signal: str) -> Screened:
    """Leave out corrupt scans, and put an estimate in the place of each grossly wrong lab value."""
    corrupt, x = _corrupt_scans(task), task.x
    rows = np.flatnonzero(~corrupt)
    task = task.take(rows) if corrupt.any() else task
    novelty, scores = Novelty.calibrate(task.x, task.folds(), task.groups, spectral=True)
    findings = [
        Finding(row, f"the scan {cause or 'is far from all the others'}", "left out")
        for row, cause in zip(np.flatnonzero(corrupt), diagnose(x[corrupt], novelty, signal), strict=True)
    ]
    unusual = scores[:, :DISTANCES].max(axis=1) > 1
    findings += [Finding(row, "the scan is unlike the others", "kept") for row in rows[unusual]]

    # An unusual scan may truly have an unusual value, so only ordinary scans can contradict the lab.
    mended = _mend_lab_values(task, ~unusual)
    doubtful = np.isfinite(task.y) & (mended != task.y)
    for row, j in np.argwhere(doubtful):
        text = f"{panel.names[j]} is {task.y[row, j]:g}, but the scan suggests about {mended[row, j]:.3g}"
        findings.append(Finding(rows[row], text, "lab value set aside"))
    lab_values = panel.with_computed_energy(np.where(doubtful, np.nan, task.y))
    task = replace(task, y=panel.with_computed_energy(mended))
    return Screened(task, rows, lab_values, novelty, scores, findings)


def _corrupt_scans(task: Task) -> np.ndarray:
    """Scans are judged against the most ordinary ones, so that several corrupt scans cannot hide each other."""
    folds, x = task.folds(), np.clip(task.x, -1e40, 1e40)  # so that squares stay finite
    plain = np.linalg.norm(x - np.median(x, axis=0), axis=1)
    near = (plain <= 3 * np.quantile(plain, 0.8)) & (np.ptp(x, axis=1) > 0)
    if len(np.unique(folds[near])) < 2:
        return np.zeros(len(plain), dtype=bool)
    scores = held_out_scores(x, folds, near, spectral=True)
    usual = np.quantile(scores[near], 0.9, axis=0) + 1e-9
    oddness = (scores / usual)[:, :2].max(axis=1)
    corrupt, suspect = oddness > _CORRUPT, oddness > _SUSPECT
    if suspect.any():
        picture = replace(Novelty.of(x[near], spectral=True), limits=_SUSPECT * usual)
        corrupt[suspect] |= mix_ups(x[suspect], picture, "unknown") != ""
    return corrupt


def _mend_lab_values(task: Task, judged: np.ndarray) -> np.ndarray:
    """One wrong value also distorts its neighbours' estimates, so each round mends only the worst."""
    measured = [j for j, target in enumerate(task.targets) if not target.computed]
    y, open_columns = task.y.copy(), np.array(measured)
    for _ in range(_ROUNDS):
        part = replace(task, y=y).take_targets(open_columns)
        held_out = auto.fit(part, auto.Settings(landmarks=200), _QUICK_BLEND).held_out
        errors = np.abs(part.y - held_out.value)
        # Wrong both for a scan this hard and for any scan.
        sizes = np.minimum(_robust_size(errors / held_out.spread), _robust_size(errors))
        sizes = np.nan_to_num(sizes) * judged[:, None]
        gross = (sizes > _GROSS) & (sizes > sizes.max(axis=0) / 2)
        y[:, open_columns] = np.where(gross, held_out.value, part.y)
        hiding = ((sizes > _GROSS) & ~gross).any(axis=0) | (sizes.max(axis=0) > 4 * _GROSS)
        if not (open_columns := open_columns[hiding]).size:
            break
    return y


def _robust_size(errors: np.ndarray) -> np.ndarray:
    """In standard deviations, as estimated from the 85th percentile, which allows for long tails."""
    return errors / (np.nanquantile(errors, 0.85, axis=0) / 1.44 + 1e-300)
