"""Finding the training scans and lab values that would wreck a fit, whatever the method."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from nutrispec.method import Fit, Task
from nutrispec.nutrition import Panel
from nutrispec.trust.diagnosis import diagnose, mix_ups
from nutrispec.trust.lab_errors import LabError, energy_errors, photo_errors, placeholder_errors, scan_errors
from nutrispec.trust.novelty import DISTANCES, Novelty
from nutrispec.trust.survey import Survey

_SUSPECT, _CORRUPT = 2.0, 20.0  # times the distance that nine in ten scans stay under


@dataclass(frozen=True)
class Finding:
    row: int | np.integer
    text: str
    action: str


@dataclass(frozen=True, eq=False)
class Screened:
    task: Task  # what the method learns from; lab values that are set aside are missing
    rows: np.ndarray  # the original positions of its rows
    findings: list[Finding]
    guard: tuple[Novelty, np.ndarray] | None = (
        None  # for spectra: their novelty, and those rows' held-out scores
    )


def screened_fit(
    task: Task, panel: Panel, fit: Callable[[Task], Fit], signal: str | None, exact: bool = False
) -> tuple[Screened, Fit]:
    """Screen and fit spectra of this signal kind, or images where it is None. `exact` touches no row or value."""
    if signal is not None:
        screened = screen(task, panel, signal, exact)
        return screened, fit(screened.task)
    rows = np.arange(len(task.y))
    if exact:
        return Screened(task, rows, []), fit(task)
    errors = placeholder_errors(task.y, task.targets, task.groups)
    errors += energy_errors(_without(task.y, errors, panel), panel)
    y = _without(task.y, errors, panel)
    fitted = fit(replace(task, y=y))
    # Images have no quick model, so the method's own estimates judge, and it is fitted again only at need.
    if more := photo_errors(y, np.asarray(fitted.held_out.value), panel):
        y = _without(y, more, panel)
        fitted = fit(replace(task, y=y))
    findings = _findings(errors + more, task, rows, "photo")
    return Screened(replace(task, y=y), rows, findings), fitted


def screen(task: Task, panel: Panel, signal: str, exact: bool = False) -> Screened:
    """Leave out corrupt scans, and set aside the lab values that are plainly wrong."""
    x = task.x
    corrupt, survey = (np.zeros(len(x), dtype=bool), None) if exact else _corrupt_scans(task)
    if corrupt.any() and task.labels is not None:
        corrupt &= _corrupt_in_class(task, task.labels)
    rows = np.flatnonzero(~corrupt)
    if corrupt.any():
        task, survey = task.take(rows), None
    novelty, scores = (survey or Survey.of(task.x, task.folds(), spectral=True)).guard(task.groups)
    findings = [
        Finding(row, f"the scan {cause or 'is far from all the others'}", "left out")
        for row, cause in zip(np.flatnonzero(corrupt), diagnose(x[corrupt], novelty, signal), strict=True)
    ]
    unusual = scores[:, :DISTANCES].max(axis=1) > 1
    findings += [Finding(row, "the scan is unlike the others", "kept") for row in rows[unusual]]
    if exact:
        return Screened(task, rows, findings, (novelty, scores))

    errors = energy_errors(task.y, panel)
    errors += scan_errors(replace(task, y=_without(task.y, errors, panel)), unusual)
    findings += _findings(errors, task, rows, "scan")
    y = _without(task.y, errors, panel)
    return Screened(replace(task, y=y), rows, findings, (novelty, scores))


def _without(y: np.ndarray, errors: list[LabError], panel: Panel) -> np.ndarray:
    """The lab values, with those that are set aside missing."""
    y = y.copy()
    for error in errors:
        if error.set_aside:
            y[error.row, error.column] = np.nan
    return panel.with_computed_energy(y)


def _findings(errors: list[LabError], task: Task, rows: np.ndarray, witness: str) -> list[Finding]:
    findings = []
    for error in errors:
        text = f"{task.targets[error.column].name} is {task.y[error.row, error.column]:g}"
        if error.cause:
            text += f", which {error.cause}"
        if np.isfinite(error.estimate):
            text += f"{';' if error.cause else ', but'} the {witness} suggests about {error.estimate:.3g}"
        findings.append(Finding(rows[error.row], text, "lab value set aside" if error.set_aside else "kept"))
    return findings


def _corrupt_scans(task: Task) -> tuple[np.ndarray, Survey | None]:
    """Scans are judged against the most ordinary ones, so that several corrupt scans cannot hide each other.

    Where that is all of them, their survey comes too.
    """
    folds, x = task.folds(), np.clip(task.x, -1e40, 1e40)  # so that squares stay finite
    plain = np.linalg.norm(x - np.median(x, axis=0), axis=1)
    near = (plain <= 3 * np.quantile(plain, 0.8)) & (np.ptp(x, axis=1) > 0)
    if len(np.unique(folds[near])) < 2:
        return np.zeros(len(plain), dtype=bool), None
    picture, scores = survey = Survey.of(x, folds, spectral=True, trusted=near)
    usual = np.quantile(scores[near], 0.9, axis=0) + 1e-9
    oddness = (scores / usual)[:, :2].max(axis=1)
    corrupt, suspect = oddness > _CORRUPT, oddness > _SUSPECT
    if suspect.any():
        corrupt[suspect] |= mix_ups(x[suspect], replace(picture, limits=_SUSPECT * usual), "unknown") != ""
    return corrupt, survey if near.all() and np.array_equal(x, task.x) else None


def _corrupt_in_class(task: Task, labels: np.ndarray) -> np.ndarray:
    """A rare class may lie far from all the others. It is moved to their middle, and never left out as a whole."""
    classes = [labels == label for label in np.unique(labels)]
    x = task.x + np.median(task.x, axis=0)
    for rows in classes:
        x[rows] -= np.median(task.x[rows], axis=0)
    corrupt = _corrupt_scans(replace(task, x=x))[0]
    for rows in classes:
        corrupt[rows] &= corrupt[rows].mean() < 0.5
    return corrupt
