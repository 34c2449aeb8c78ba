"""What a method takes and gives.

A method is a module with a `Settings` dataclass and `fit(task, settings) -> Fit`. It only estimates:
intervals, novelty and the verdict are added by `trust`.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from nutrispec.numerics import Array, group_folds, join_rows
from nutrispec.nutrition import EnergyRule, Target


@dataclass(frozen=True, eq=False)
class Task:
    x: Any  # (rows, bands) float64 for spectra, or Captures
    y: np.ndarray  # (rows, targets) in each target's own unit, NaN where missing; computed energy included
    targets: tuple[Target, ...]
    groups: np.ndarray  # integer codes; one group never sits on both sides of a split
    energy: EnergyRule | None = None  # set where energy and all macronutrients are known
    labels: np.ndarray | None = None  # indices into `classes`
    classes: tuple[str, ...] = ()
    axis: np.ndarray | None = None  # nm, for spectra
    seed: int = 0
    energy_lacks: str = ""  # where `energy` is None: a sentence on what is missing, and how to give it
    vocabulary: Any = None  # for images: the `Vocabulary` of food texts, which lies in a higher layer

    def take(self, rows: np.ndarray) -> Task:
        labels = None if self.labels is None else self.labels[rows]
        return replace(self, x=self.x[rows], y=self.y[rows], groups=self.groups[rows], labels=labels)

    def take_targets(self, columns: np.ndarray) -> Task:
        return replace(
            self, y=self.y[:, columns], targets=tuple(self.targets[j] for j in columns), energy=None
        )

    def folds(self, count: int = 5) -> np.ndarray:
        """The common folds: each row's fold number."""
        return group_folds(self.groups, count, self.seed, self.labels)


@dataclass(frozen=True, eq=False)
class Estimate:
    value: Array  # (rows, targets); no columns for a pure classifier
    spread: Array  # (rows, targets), positive, larger for harder rows; only its ratios matter
    logits: Array | None = None  # (rows, classes), uncalibrated
    features: Array | None = None  # (rows, k) for novelty; None for spectra, which are their own features
    doubt: Array | None = None  # (rows,), the method's own rejection score, if it has one
    known_misfit: Array | None = None  # (rows,): |log| of a known quantity over what the photo alone suggests


class Predictor(Protocol):
    """A fitted method. To be saved it is a `Part`; for spectra it is written against the array API."""

    def estimate(self, x: Any) -> Estimate: ...


@dataclass(frozen=True, eq=False)
class Doubt:
    """What a method's `doubt` means. `trust` sets its limit: by default, past nearly all held-out rows."""

    reason: str  # for a row over the limit
    name: str = "doubt"  # of the score, in the report
    threshold: float | None = None  # a limit that the user gave
    acceptance: float | None = None  # or the share of held-out rows to accept
    sweep: bool = False  # the score is U: the NIR paper's sweep sets that share, where it has a crossing
    untaught: np.ndarray | None = None  # doubts of foods that the method was not taught: the limit parts them


@dataclass(frozen=True, eq=False)
class ComponentSearch:
    """How PLS chose the components of one target, or of "label", for the report."""

    target: str
    errors: np.ndarray  # held out, with 1, 2, ... components: the RMSE, or the share of wrong labels
    chosen: int
    coefficients: np.ndarray | None = None  # (bands,), with any derivative filter folded in
    snv: bool = False  # they multiply the spectrum's SNV, not the spectrum


@dataclass(frozen=True, eq=False)
class Fit:
    predictor: Predictor
    held_out: Estimate  # for each training row, from a fit that saw none of its group
    own_energy: bool = False  # report the energy output itself, not 4/4/9 of the other outputs
    details: tuple[str, ...] = ()  # sentences for the report: what was chosen
    searches: tuple[ComponentSearch, ...] = ()
    doubt: Doubt | None = None  # where the estimates have one
    selective: bool = False  # the held-out estimates also chose among many models, which flatters them
    # A quicker fit on some of the rows, that keeps this one's choices. Several may run at once, on threads.
    refit: Callable[[Task], Fit] | None = None


def held_out_estimate(task: Task, fit: Callable[[Task], Predictor], count: int = 5) -> Estimate:
    """Out-of-fold estimates by refitting on the common folds."""
    folds = task.folds(count)
    parts = [fit(task.take(folds != k)).estimate(task.x[folds == k]) for k in np.unique(folds)]
    return join_rows(parts, np.argsort(np.argsort(folds, kind="stable")))
