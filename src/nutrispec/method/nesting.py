"""Held-out errors that count a method's own choices, for small sets.

Errors that chose among many models flatter the chosen one, by about a quarter on 15 to 20 samples. Making the
whole choice again in each fold removes that (Varma and Simon, 2006; Cawley and Talbot, 2010).
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from nutrispec.method.contract import Fit, Task, held_out_estimate
from nutrispec.numerics import group_count, missing_patterns

_SMALL = 25  # groups; with more, the choice costs little, and ten more fits cost much
_FOLDS = 10


def with_nested_errors(fit: Fit, task: Task, fit_again: Callable[[Task], Fit]) -> Fit:
    """`fit`, with new held-out values and spreads for the targets that have few samples."""
    if not fit.selective:
        return fit
    value = fit.held_out.value.copy()
    spread = fit.held_out.spread.copy()
    for known, columns in missing_patterns(task.y):
        if group_count(task.groups[known]) <= _SMALL:
            part = replace(task.take_targets(columns).take(known), labels=None, classes=())
            nested = held_out_estimate(part, lambda rows: fit_again(rows).predictor, _FOLDS)
            value[np.ix_(known, columns)] = nested.value
            spread[np.ix_(known, columns)] = nested.spread
    return replace(fit, held_out=replace(fit.held_out, value=value, spread=spread))
