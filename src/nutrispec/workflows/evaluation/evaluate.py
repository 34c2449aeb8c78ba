"""Cross-validation of one or more methods on the same folds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple

from nutrispec.errors import InputError
from nutrispec.model import (
    Plan,
    check_options,
    check_takes_known,
    choose_bands,
    find_method,
    fit_model,
    kind_of,
    load_translator,
    make_settings,
    method_names,
    read_training_data,
)
from nutrispec.progress import note
from nutrispec.samples import Captures, References, Samples, with_subsets
from nutrispec.samples.targets import energy_lacks
from nutrispec.wording import option
from nutrispec.workflows.evaluation import imaging_study
from nutrispec.workflows.evaluation.arms import Arm, run_arms
from nutrispec.workflows.evaluation.band_study import band_arms
from nutrispec.workflows.evaluation.comparison import FEWEST_SEEDS
from nutrispec.workflows.evaluation.imaging_tables import imaging_tables
from nutrispec.workflows.evaluation.paper_study import paper_study
from nutrispec.workflows.evaluation.result import Evaluation
from nutrispec.workflows.evaluation.splits import check_unseen, make_splits
from nutrispec.workflows.fold_column import Split

if TYPE_CHECKING:
    from pathlib import Path

    from nutrispec.imaging.translator import Translator
    from nutrispec.model import Data, Table
    from nutrispec.readers import Wavelengths

_PAPER = "paper"
_FOLDS = 5
_NIR_PAPER_FOLDS = 10
_MOST_REPEATS = 100  # each keeps all its predictions, and more would hardly narrow an interval


class _Design(NamedTuple):
    """The run of one seed."""

    splits: list[Split]
    plan: Plan
    remarks: tuple[str, ...]


def evaluate(
    data: Data,
    *,
    methods: str | Sequence[str] = (),
    method: str = "auto",
    fold_column: str | None = None,
    folds: int | None = None,
    repeats: int = 1,
    by: str | Sequence[str] = (),
    targets: str | Sequence[str] = (),
    label: str | None = None,
    group: str | None = None,
    batch: str | None = None,
    known: str | None = None,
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
        The methods to test; each is compared with the first. "paper" is the whole line-up of the NIR
        paper or, for images, of the imaging paper.
    method : str, default "auto"
        The one method to test, where `methods` is empty.
    fold_column : str, optional
        A column that gives each row's test fold, or "train" for a row that is never tested.
    folds : int, optional
        The number of folds of whole groups: 5 by default, and 10 for "paper" on spectra.
    repeats : int, default 1
        Run with this many seeds, from `seed` on. Each draws its own folds, unless `fold_column` gives them.
        A network is called better or worse only from 3 on.
    by : str or sequence of str, optional
        Columns whose values, such as foods or instruments, are each scored on their own. By default such
        columns are found; "none" uses none.
    targets, label, group, batch, known, nutrients, basis, carbohydrate, coverage, seed, ranges, exclude : optional
        What to learn: see `train`.
    signal, x_unit, wavelengths, references, bands, translator, white, dark, flat, register, options : optional
        How to read `data`, and the methods' settings: see `train`.

    Returns
    -------
    Evaluation
    """
    if not (isinstance(repeats, Integral) and 1 <= repeats <= _MOST_REPEATS):
        raise InputError(
            f"{option('repeats')} must be a whole number from 1 to {_MOST_REPEATS}; found {repeats!r}."
        )
    plan = Plan.of(locals())
    samples, references = read_training_data(data, plan)
    references = with_subsets(references, samples, by)
    asked = [methods] if isinstance(methods, str) else list(methods) or [plan.method]
    if plan.known is not None:
        for name in asked:
            check_takes_known(name)
    if folds is None:
        folds = _NIR_PAPER_FOLDS if _PAPER in asked and kind_of(samples) == "spectra" else _FOLDS
    designs = []
    for own_seed in range(plan.seed, plan.seed + repeats):
        splits, remarks = make_splits(samples, references, fold_column, folds, own_seed)
        designs.append(_Design(splits, replace(plan, seed=own_seed), remarks))
    for remark in designs[0].remarks:
        note(remark)
    if isinstance(samples, Captures) and plan.translator is not None:
        remedy = f"Leave out {option('translator')}"
        check_unseen(load_translator(plan.translator), samples, designs[0].splits, remedy)
    if isinstance(samples, Captures) and _PAPER in asked:
        return _imaging_paper(samples, references, asked, designs)
    return _methods(samples, references, asked, designs)


def _methods(
    samples: Samples, references: References, asked: list[str], designs: list[_Design]
) -> Evaluation:
    kind = kind_of(samples)
    if _PAPER in asked and references.panel.energy is None:
        lacking = energy_lacks(references.panel)
        raise InputError(
            f"{option('methods', [_PAPER])} needs energy and all three macronutrients. {lacking}"
        )
    names = method_names(kind) if _PAPER in asked else list(dict.fromkeys(asked))
    check_options(
        [find_method(kind, name, bool(references.classes)) for name in names], designs[0].plan.options
    )
    evaluation = _joined(
        [run_arms(samples, references, _arms(samples, names, design.plan), *design) for design in designs]
    )
    if kind == "spectra" and len(names) > 1 and references.panel.targets:
        return replace(evaluation, study=paper_study(evaluation))
    return evaluation


def _arms(samples: Samples, names: list[str], plan: Plan) -> dict[str, Arm]:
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
    return arms


def _imaging_paper(
    captures: Captures, references: References, asked: list[str], designs: list[_Design]
) -> Evaluation:
    """Any methods asked for beside "paper" join its comparators."""
    plan = designs[0].plan
    settings = make_settings(imaging_study, plan.options)
    settings = replace(
        settings, comparators=(*settings.comparators, *(one for one in asked if one != _PAPER))
    )
    methods = [find_method("images", name) for name in (imaging_study.PROPOSED, *settings.comparators)]
    check_options([imaging_study, *methods], plan.options)
    choose_bands(captures, plan.bands, plan.translator)  # refuses an absent band before any training
    if len(goals := imaging_study.goals(references)) == 1:
        lacking = "5 and 6 need energy" if imaging_study.LABEL in goals else "3 and 4 need a label"
        note(f"The paper's Tables {lacking}, and are left out.")
    runs = [imaging_study.run_imaging_study(captures, references, *design, settings) for design in designs]
    evaluation = _joined([run for run, _ in runs])
    return replace(evaluation, study=imaging_tables(evaluation, [findings for _, findings in runs]))


def _joined(runs: list[Evaluation]) -> Evaluation:
    """The first seed's run with the others, and remarks on what the seeds allow."""
    first = runs[0]
    remarks = []
    if len(runs) > 1:
        remarks.append(
            f"Run with {len(runs)} seeds. Means over seeds and the comparison of methods rest on all of them, and "
            f"other figures on seed {first.plan.seed}."
        )
    if first.networks and len(first.outcomes) > 1 and len(runs) < FEWEST_SEEDS:
        remarks.append(
            "A network's score depends on the luck of its training, so none is called better or worse without "
            f"{option('repeats', FEWEST_SEEDS)} or more."
        )
    for remark in remarks:
        note(remark)
    return replace(first, remarks=(*first.remarks, *remarks), reruns=tuple(runs[1:]))
