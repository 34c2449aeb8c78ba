"""Method `pls` with a label: PLS-DA (Barker and Rayens, 2003), in which all classes share the components."""

from dataclasses import dataclass
from functools import partial

from nutrispec.method.contract import Fit, Task
from nutrispec.spectral.classes.fitting import ClassSettings, fit_classifier
from nutrispec.spectral.pls import fitting


@dataclass(frozen=True)
class Settings(ClassSettings, fitting.Settings):
    pass


def fit(task: Task, settings: Settings) -> Fit:
    quantities = partial(fitting.fit, settings=settings)
    return fit_classifier(task, settings, quantities, quantities)
