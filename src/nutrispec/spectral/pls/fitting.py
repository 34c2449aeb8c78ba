"""Method `pls`: partial least squares, with a preprocessing and components for each target."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from nutrispec.method import ComponentSearch, Fit, Task
from nutrispec.spectral.pls.search import choose_models, joined
from nutrispec.spectral.preprocessing import View


@dataclass(frozen=True)
class Settings:
    max_components: int = 30


def fit(task: Task, settings: Settings, views: Sequence[View] = ()) -> Fit:
    """`views` are those that an earlier fit chose for the targets."""
    choices = choose_models(task, task.y.T[:, :, None], settings.max_components, views)
    details = []
    searches = []
    for target, y, choice in zip(task.targets, task.y.T, choices, strict=True):
        errors = np.sqrt(np.nanmean((choice.path[:, :, 0] - y[:, None]) ** 2, axis=0))
        coefficients = choice.components.weights @ choice.components.loadings[:, 0]
        searches.append(ComponentSearch(target.name, errors, choice.count, coefficients, choice.view.snv))
        details.append(f"{target.name}: {choice}.")
    refit = partial(fit, settings=settings, views=[choice.view for choice in choices])
    return Fit(
        *joined(choices), details=tuple(details), searches=tuple(searches), selective=True, refit=refit
    )
