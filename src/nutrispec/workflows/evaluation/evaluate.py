"""Cross-validation of one or more methods on the same folds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from nutrispec.errors import InputError
from nutrispec.model.plan import Plan, kind_of, read_training_data
from nutrispec.model.registry import check_options, find_method, method_names
from nutrispec.model.training import fit_model
from nutrispec.samples.captures import Captures
from nutrispec.samples.subsets import with_subsets
from nutrispec.samples.targets import energy_lacks
from nutrispec.wording import option
from nutrispec.workflows.evaluation.arms import Arm, run_arms
from nutrispec.workflows.evaluation.band_study import band_arms
from nutrispec.workflows.evaluation.paper_study import paper_study
from nutrispec.workflows.evaluation.result import Evaluation
from nutrispec.workflows.evaluation.splits import make_splits

if TYPE_CHECKING:
    from pathlib import Path

    from nutrispec.imaging.translator.predictor import Translator
    from nutrispec.model.data import Data, Table
    from nutrispec.readers.options import Wavelengths


def evaluate(
    data: Data,
    *,
    methods: str | Sequence[str] = (),
    method: str = "auto",
    fold_column: str | None = None,
    folds: int | None = None,
    by: str | Sequence[str] = (),
    targets: str | Sequence[str] = (),
    label: str | None = None,
    group: str | None = None,
    batch: str | None = None,
    nutrients: Mapping[str, str | float] | None = None,
    basis: str | None = None,
    carbohydrate: str | None = None,
    coverage: float = 0.9,
    seed: int = 0,
    ranges: Sequence[tuple[float, float]] = (),
    exclude: str | Sequence[str] = (),
    signal: str | None = None,
    x_unit: str | None = None,
    wavelengths: Wavelengths | None = None,
    references: Table | None = None,
    bands: Sequence[float] | None = None,
    translator: Translator | str | Path | None = None,
    white: Data | None = None,
    dark: Data | None = None,
    flat: Data | None = None,
    register: bool = False,
    options: Mapping[str, Any] | None = None,
) -> Evaluation:
    """Test methods on held-out groups. All screening, tuning and calibration stay inside each training fold.

    Parameters
    ----------
    data : path, list of paths, DataFrame, Spectra or Captures
        Spectra with lab values, or a manifest or folder of images.
    methods : str or sequence of str, optional
        The methods to test; each is compared with the first. "paper" is the NIR paper's whole line-up.
    method : str, default "auto"
        The one method to test, where `methods` is empty.
    fold_column : str, optional
        A column that gives each row's test fold, or "train" for a row that is never tested.
    folds : int, optional
        The number of folds of whole groups: 5 by default, and 10 for "paper".
    by : str or sequence of str, optional
        Columns whose values, such as foods or instruments, are each scored on their own. By default such
        columns are found; "none" uses none.
    targets, label, group, batch, nutrients, basis, carbohydrate, coverage, seed, ranges, exclude : optional
        What to learn: see `train`.
    signal, x_unit, wavelengths, references, bands, translator, white, dark, flat, register, options : optional
        How to read `data`, and the methods' settings: see `train`.

    Returns
    -------
    Evaluation
    """
    plan = Plan.of(locals())
    samples, references = read_training_data(data, plan)
    references = with_subsets(references, samples, by)
    kind = kind_of(samples)
    asked = [methods] if isinstance(methods, str) else list(methods) or [plan.method]
    paper = kind == "spectra" and "paper" in asked
    if paper and references.panel.energy is None:
        lacking = energy_lacks(references.panel)
        raise InputError(
            f"{option('methods', ['paper'])} needs energy and all three macronutrients. {lacking}"
        )
    names = method_names(kind) if paper else list(dict.fromkeys(asked))
    check_options([find_method(kind, name, bool(references.classes)) for name in names], plan.options)

    arms: dict[str, Arm] = {}
    for name in names:
        chosen = replace(plan, method=name)
        if (
            isinstance(samples, Captures)
            and (samples.bands or plan.translator is not None)
            and plan.bands != ()
        ):
            prefix = f"{name}: " if len(names) > 1 else ""
            arms |= {prefix + label: arm for label, arm in band_arms(samples, chosen).items()}
        else:
            arms[name] = partial(fit_model, plan=chosen)
    splits, remarks = make_splits(
        samples, references, fold_column, (10 if paper else 5) if folds is None else folds, plan.seed
    )
    evaluation = run_arms(samples, references, arms, splits, plan, remarks)
    if kind == "spectra" and len(names) > 1 and references.panel.targets:
        return replace(evaluation, study=paper_study(evaluation))
    return evaluation
