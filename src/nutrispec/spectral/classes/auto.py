"""Method `auto` with a label: the blend regresses the class indicators, with one set of weights for them all."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from nutrispec.method import Fit, Task
from nutrispec.spectral.blend import Member, auto, blend_weights
from nutrispec.spectral.classes.fitting import ClassSettings, fit_classifier
from nutrispec.spectral.preprocessing import View

_VIEWS = (View(False), View(True), View(False, 1, 0.02), View(True, 1, 0.05), View(False, 2, 0.1))
_HALVES = ((0.0, 0.5), (0.25, 0.75), (0.5, 1.0))
_PLENTY = 2000  # weigh as boldly as for this many groups, since caution costs labels even on small sets


@dataclass(frozen=True)
class Settings(ClassSettings, auto.Settings):
    pass


@dataclass(frozen=True)
class _IndicatorSettings(auto.Settings):
    def weights(self, errors: np.ndarray, group_count: int, costly: np.ndarray) -> np.ndarray:
        """From all the classes' errors together."""
        members, _, classes = errors.shape
        pooled = blend_weights(errors.reshape(members, -1, 1), _PLENTY, costly, self.kernels)
        return np.repeat(pooled, classes, axis=1)


def fit(task: Task, settings: Settings) -> Fit:
    indicators = _IndicatorSettings(settings.landmarks, settings.kernels)
    return fit_classifier(
        task,
        settings,
        partial(auto.fit, settings=indicators, members=_library()),
        partial(auto.fit, settings=settings),
    )


def _library() -> list[Member]:
    """A sixth of the members that quantities get, since a label needs less precision than an amount."""
    members = []
    for view in _VIEWS:
        normalised = view.derivative == 2
        members += [Member(view, normalised), Member(view, normalised, autoscaled=True)]
        members += [Member(view, normalised, span) for span in _HALVES]
        if view.snv or view.derivative:
            members.append(Member(view, normalised, length=4, whitening=1.5))
        if view.snv and view.derivative:
            members.append(Member(view, length=1.5, whitening=0.75))
            members.append(Member(view, autoscaled=True, length=4, whitening=2))
    return members
