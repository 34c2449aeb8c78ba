"""Method `pls` with a label: PLS-DA (Barker and Rayens, 2003), in which all classes share the components."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from nutrispec.method import ComponentSearch, Fit, Task
from nutrispec.spectral.classes.discriminant import held_out_logits
from nutrispec.spectral.classes.fitting import ClassSettings, fit_classifier
from nutrispec.spectral.pls import choose_models, fitting, joined


@dataclass(frozen=True)
class Settings(ClassSettings, fitting.Settings):
    pass


def fit(task: Task, settings: Settings) -> Fit:
    indicators = partial(_fit_indicators, max_components=settings.max_components)
    return fit_classifier(task, settings, indicators, partial(fitting.fit, settings=settings))


def _fit_indicators(task: Task, max_components: int) -> Fit:
    (choice,) = choose_models(task, task.y[None], max_components)
    labels = task.y.argmax(axis=1)
    folds = task.folds()
    wrong = [
        np.mean(held_out_logits(scores, labels, task.groups, folds).argmax(axis=1) != labels)
        for scores in choice.path.swapaxes(0, 1)
    ]
    search = ComponentSearch("label", np.array(wrong), choice.count)
    return Fit(*joined([choice]), details=(f"label: {choice}.",), searches=(search,))
