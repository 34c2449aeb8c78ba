"""RGB alone, with real bands and with predicted bands, as arms of one evaluation."""

from __future__ import annotations

from dataclasses import asdict, replace
from functools import partial
from typing import TYPE_CHECKING

from nutrispec.errors import InputError, listing
from nutrispec.imaging.translator import training as translator_training
from nutrispec.imaging.translator.predictor import Translator
from nutrispec.model.model import Model
from nutrispec.model.plan import Plan
from nutrispec.model.registry import make_settings
from nutrispec.model.training import fit_model
from nutrispec.samples.base import Samples
from nutrispec.samples.captures import Captures
from nutrispec.samples.references import References
from nutrispec.storage.archive import load_part

if TYPE_CHECKING:
    from nutrispec.workflows.evaluation.evaluate import Arm

RGB, REAL, PREDICTED = "RGB", "RGB + real bands", "RGB + predicted bands"


def band_arms(captures: Captures, plan: Plan) -> dict[str, Arm]:
    """All arms share the method and its settings. Without `plan.translator`, each fold trains its own."""
    given = plan.translator
    if given is not None and not isinstance(given, Translator):
        given = load_part(given, Translator)
    available = captures.bands if given is None else given.bands
    bands = available if plan.bands is None else tuple(map(float, plan.bands))
    if missing := [f"{band:g}" for band in bands if band not in available]:
        raise InputError(
            f"There is no band at {listing(missing)} nm. The bands are: {listing(f'{b:g}' for b in available)}."
        )
    plan = replace(plan, bands=bands, translator=None)
    arms: dict[str, Arm] = {RGB: partial(fit_model, plan=replace(plan, bands=()))}
    if set(bands) <= set(captures.bands):
        arms[REAL] = partial(fit_model, plan=plan)
    if given is None:
        return arms | {PREDICTED: partial(_fit_with_own_translator, plan)}
    arms[PREDICTED] = partial(fit_model, plan=replace(plan, translator=given))
    seen = captures[given.has_seen(captures)]
    places = dict(zip(seen.fingerprints(), seen.places, strict=True))
    # Every arm checks, so that the refusal comes before the first training.
    return {name: partial(_fit_if_test_is_unseen, arm, places) for name, arm in arms.items()}


def _fit_with_own_translator(plan: Plan, training: Samples, references: References) -> Model:
    assert isinstance(training, Captures) and plan.bands is not None
    shared = {name: value for name, value in plan.options.items() if name in ("device", "size")}
    translator = translator_training.train_translator(
        replace(training, bands=tuple(plan.bands)),
        references.groups,
        seed=plan.seed,
        **asdict(make_settings(translator_training, shared)),
    )
    return fit_model(training, references, replace(plan, translator=translator))


def _fit_if_test_is_unseen(
    arm: Arm, seen: dict[str, str], training: Samples, references: References
) -> Model:
    """`seen` gives the place of each row that the translator was trained on."""
    keys = set(training.fingerprints())
    if tested := [place for key, place in seen.items() if key not in keys]:
        raise InputError(
            f"The translator was trained on {len(tested)} of the test photos (the first is {tested[0]}), which "
            "would flatter it. Leave out --translator, so that each fold trains its own, or test other objects."
        )
    return arm(training, references)
