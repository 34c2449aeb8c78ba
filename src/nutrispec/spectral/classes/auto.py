"""Method `auto` with a label: the blend regresses the class indicators, with one set of weights for them all."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from nutrispec.method.contract import Fit, Task
from nutrispec.spectral.blend import auto
from nutrispec.spectral.blend.members import Member
from nutrispec.spectral.blend.weights import blend_weights
from nutrispec.spectral.classes.fitting import ClassSettings, fit_classifier
from nutrispec.spectral.preprocessing import View

# Each view, whether it is divided by its own size, and whether it has kernel members too.
_VIEWS = (
    (View(False), False, False),
    (View(True), False, True),
    (View(False, 1, 0.02), False, True),
    (View(True, 1, 0.05), False, True),
    (View(True, 2, 0.05), False, False),
    (View(False, 1, 0.05), True, False),
    (View(False, 2, 0.1), True, True),
)
_HALVES = ((0.0, 0.5), (0.25, 0.75), (0.5, 1.0))
_LOCAL_VIEW = View(True, 1, 0.05)  # this one also gets a short kernel, for classes of many small clusters


@dataclass(frozen=True)
class Settings(ClassSettings, auto.Settings):
    pass


@dataclass(frozen=True)
class _IndicatorSettings(auto.Settings):
    def weights(self, errors: np.ndarray, group_count: int, costly: np.ndarray) -> np.ndarray:
        """Every class's errors count, so there are many more of them to weigh by than there are groups."""
        members, _, classes = errors.shape
        pooled = blend_weights(errors.reshape(members, -1, 1), 2000, costly, self.kernels)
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
    """A quarter of the members that quantities get. The rest cost time, and labelled no more scans rightly."""
    members = []
    for view, normalised, curved in _VIEWS:
        members += [Member(view, normalised), Member(view, normalised, autoscaled=True)]
        members += [Member(view, normalised, span) for span in _HALVES]
        if curved:
            members += [Member(view, normalised, length=4, whitening=depth) for depth in (1.5, 3)]
        if view == _LOCAL_VIEW:
            members.append(Member(view, length=1.5, whitening=0.75))
            members.append(Member(view, autoscaled=True, length=4, whitening=2))
    return members
