"""What the classifiers of spectra share. They differ only in how they regress the class indicators."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from nutrispec.errors import InputError, listing
from nutrispec.method import Doubt, Estimate, Fit, Task
from nutrispec.nutrition import Target
from nutrispec.spectral.classes.discriminant import fit_discriminant, held_out_logits
from nutrispec.spectral.classes.predictor import Classifier
from nutrispec.spectral.classes.resemblance import fit_resemblance

_ACCEPTANCE = 0.95  # SIMCA's usual level. A higher one lets many more untaught foods pass
_ABSENT_LOGIT = -1e6  # of a class that has no training scan: no temperature gives it a chance
_FOLDS = 10  # so that a class of few samples keeps most of them in each fit
_ADVICE = "check the instrument, or add such samples to the training set"


@dataclass(frozen=True)
class ClassSettings:
    acceptance: float = _ACCEPTANCE  # the share of sound scans that pass as one of the classes

    def __post_init__(self) -> None:
        if not 0.5 <= self.acceptance <= 1:
            raise InputError(f"Option 'acceptance' is a share from 0.5 to 1; found {self.acceptance:g}.")


def fit_classifier(
    task: Task,
    settings: ClassSettings,
    fit_indicators: Callable[[Task], Fit],
    fit_quantities: Callable[[Task], Fit],
) -> Fit:
    """The label, and any targets beside it. Without labels, this is the fit of the quantities alone."""
    if task.labels is None:
        return fit_quantities(task)
    quantities = fit_quantities(replace(task, labels=None, classes=())) if task.targets else None
    taught, labels = np.unique(task.labels, return_inverse=True)
    places = np.eye(len(task.classes))[taught]
    task = replace(task, labels=labels, classes=tuple(task.classes[code] for code in taught))
    scorer = None
    discriminant = None
    logits = np.zeros((len(labels), 1))
    if len(taught) > 1:
        scorer = fit_indicators(_indicator_task(task))
        discriminant = fit_discriminant(scorer.held_out.value, labels, task.groups)
        logits = held_out_logits(scorer.held_out.value, labels, task.groups, task.folds(_FOLDS))
    resemblance, doubt = fit_resemblance(task, logits)
    predictor = Classifier(
        resemblance,
        None if scorer is None else scorer.predictor,
        discriminant,
        None if quantities is None else quantities.predictor,
        places,
        _ABSENT_LOGIT,
    )
    fit = quantities or Fit(predictor, Estimate(task.y, task.y))
    return replace(
        fit,
        predictor=predictor,
        held_out=predictor.joined(fit.held_out, logits, doubt),
        details=fit.details + (() if scorer is None else scorer.details[:1]),
        searches=fit.searches + (() if scorer is None else scorer.searches),
        doubt=Doubt(
            _reason(task.classes), "a relative distance from their class", acceptance=settings.acceptance
        ),
    )


def _reason(classes: tuple[str, ...]) -> str:
    if len(classes) == 1:
        return f"does not conform to {classes[0]}; if it is genuine, {_ADVICE}"
    return f"is none of these: {listing(classes)}; if it is one, {_ADVICE}"


def _indicator_task(task: Task) -> Task:
    """One target for each class: 1 in its own rows, and 0 in the others."""
    count = len(task.classes)
    return replace(task, y=np.eye(count)[task.labels], targets=(Target("label"),) * count, energy=None)
