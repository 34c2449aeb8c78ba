"""RGB alone, with real bands and with predicted bands, as arms of one evaluation."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from nutrispec.model import Model, Plan, choose_bands, fit_model, train_fold_translator
from nutrispec.samples import Captures, References, Samples
from nutrispec.workflows.evaluation.arms import Arm

RGB = "RGB"
REAL = "RGB + real bands"
PREDICTED = "RGB + predicted bands"


def band_arms(captures: Captures, plan: Plan) -> dict[str, Arm]:
    """All arms share the method and its settings. Without `plan.translator`, each fold trains its own."""
    bands, given = choose_bands(captures, plan.bands, plan.translator)
    plan = replace(plan, bands=bands, translator=None)
    arms: dict[str, Arm] = {RGB: partial(fit_model, plan=replace(plan, bands=()))}
    if set(bands) <= set(captures.bands):
        arms[REAL] = partial(fit_model, plan=plan)
    if given is None:
        return arms | {PREDICTED: partial(_fit_with_own_translator, plan)}
    return arms | {PREDICTED: partial(fit_model, plan=replace(plan, translator=given))}


def _fit_with_own_translator(plan: Plan, training: Samples, references: References) -> Model:
    assert isinstance(training, Captures) and plan.bands is not None
    paired = replace(training, bands=tuple(plan.bands))
    translator = train_fold_translator(paired, references.groups, plan.seed, plan.options)
    return fit_model(training, references, replace(plan, translator=translator))
