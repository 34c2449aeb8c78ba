"""Finding the training scans and lab values that would wreck a fit."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nutrispec.method.contract import Task
from nutrispec.nutrition.panel import Panel
from nutrispec.trust.novelty import Novelty


@dataclass(frozen=True)
class Finding:
    row: int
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
    novelty, scores = Novelty.calibrate(task.x, task.folds())
    return Screened(task, np.arange(len(task.x)), task.y, novelty, scores, [])
