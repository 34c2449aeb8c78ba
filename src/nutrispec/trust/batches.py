"""Intervals for the next day, lot or instrument, from fits that leave out whole batches.

Rows of one batch share an error, which folds of samples cannot show (Roberts and others, 2017, "Cross-validation
strategies for data with temporal, spatial, hierarchical, or phylogenetic structure").
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from nutrispec.numerics import group_count, group_folds, join_rows, random_sample
from nutrispec.parallel import thread_map
from nutrispec.progress import track
from nutrispec.samples import References
from nutrispec.trust.intervals import group_quantile, groups_needed
from nutrispec.trust.rules import Trust
from nutrispec.trust.verdict import Assessment, Verdict, Widened

_FOLDS = 4  # of neighbouring batches; each costs a fit
_MOST_ROWS = 1500  # of a fold's fit, and of its test
_SHARED_PARTS = 3  # of the samples that are in several batches, one part is tested and the others may train
_LARGE_FOLD = 40  # rows; the quantile of fewer is mostly chance
_LEAST_FACTOR = 1.5  # a moved scan stays this much wider than one of an ordinary new batch


@dataclass(frozen=True, eq=False)
class BatchTest:
    """Rows that were predicted without their batch, by models that were calibrated without it too."""

    rows: np.ndarray
    folds: np.ndarray  # each row's
    assessment: Assessment


def leave_out_batches(
    references: References,
    assess: Callable[[np.ndarray, np.ndarray], Assessment],
    coverage: float,
    seed: int,
    threads: bool = False,
) -> BatchTest | None:
    """`assess(training rows, test rows)` fits and calibrates. None if no fold has enough samples.

    With `threads`, several calls of it may run at once.
    """
    splits = list(_splits(references, groups_needed(coverage), seed))
    if not splits:
        return None
    tests = [test for _, test in splits]
    assessed = (thread_map if threads else map)(lambda split: assess(*split), splits)
    parts = list(track(assessed, "Leaving out batches", len(splits)))
    folds = np.repeat(np.arange(len(tests)), [len(test) for test in tests])
    return BatchTest(np.concatenate(tests), folds, join_rows(parts))


def _splits(references: References, needed: int, seed: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Neither a batch nor a sample is on both sides."""
    assert references.batches is not None
    groups = references.groups
    batches = np.unique(references.batches, return_inverse=True)[1]
    folds = batches * min(_FOLDS, batches.max() + 1) // (batches.max() + 1)
    parts = group_folds(groups, _SHARED_PARTS, seed)
    for fold in np.unique(folds):
        shared = np.isin(groups, groups[folds != fold])
        tested = (folds == fold) & (~shared | (parts == fold % _SHARED_PARTS))
        training = np.flatnonzero((folds != fold) & ~np.isin(groups, groups[tested]))
        test = np.flatnonzero(tested)
        training, test = (rows[random_sample(len(rows), _MOST_ROWS, seed)] for rows in (training, test))
        learnable = (
            group_count(groups[training][np.isfinite(y)]) >= needed and np.nanmax(y) > np.nanmin(y)
            for y in references.values[training].T
        )
        if len(test) and all(learnable):
            yield training, test


def for_next_batch(trust: Trust, test: BatchTest, references: References) -> Trust:
    """Widen the intervals until they hold in the batches that were left out. They never get narrower.

    Rows that looked ordinary there set the ordinary interval, and rows that had clearly moved set the wide one. So
    a batch that the guards can tell apart, such as another instrument, costs the known ones nothing.
    """
    found = test.assessment
    assert trust.widening is not None and found.level is not None and found.ordinary is not None
    groups = references.groups[test.rows]
    errors = np.abs(found.value - references.values[test.rows])
    counted = np.isfinite(errors) & found.given & (found.verdict == Verdict.ACCEPTED)[:, None]
    given = np.maximum(found.high - found.value, found.value - found.low) + 1e-300
    moved = ((found.level >= 1) | (found.widened == Widened.FILE))[:, None]
    needed = partial(_needed, errors / given, groups, test.folds, trust.intervals.coverage)
    ordinary = needed(counted & ~moved)
    wide = needed(counted & moved) * trust.widening.factors
    return replace(
        trust,
        intervals=replace(trust.intervals, factors=trust.intervals.factors * ordinary),
        widening=replace(trust.widening, factors=np.maximum(wide / ordinary, _LEAST_FACTOR)),
    )


def _needed(
    ratios: np.ndarray, groups: np.ndarray, folds: np.ndarray, coverage: float, counted: np.ndarray
) -> np.ndarray:
    """For each target, the ratio that the counted rows stay under, and at least 1.

    The next batch may be as bad as the worst so far, so each fold that is large enough to tell must hold too.
    """
    needed = np.ones(ratios.shape[1])
    for target, rows in enumerate(counted.T):
        for part, fewest in [
            (rows, 1),
            *((rows & (folds == fold), _LARGE_FOLD) for fold in np.unique(folds)),
        ]:
            if group_count(groups[part]) >= groups_needed(coverage) and part.sum() >= fewest:
                needed[target] = max(
                    needed[target], group_quantile(ratios[part, target], groups[part], coverage)
                )
    return needed
