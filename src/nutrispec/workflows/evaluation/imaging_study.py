"""The imaging paper's experiments on one set of folds: its comparators, and `cnn` with each number of bands."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, NamedTuple

import pandas as pd

from nutrispec.errors import InputError, check_range, suggestion
from nutrispec.imaging.translator import Translator, score_translator
from nutrispec.model import Plan, choose_bands, fit_model, method_names, train_fold_translator
from nutrispec.parallel import parallel_map
from nutrispec.samples import Captures, References
from nutrispec.wording import option
from nutrispec.workflows.evaluation.arms import FoldResult, pooled_folds, run_fold
from nutrispec.workflows.evaluation.result import Evaluation
from nutrispec.workflows.fold_column import Split
from nutrispec.workflows.selection import quick_choices

PROPOSED = "cnn"
REAL = "real"
PREDICTED = "predicted"
LABEL = "label"


@dataclass(frozen=True)
class Settings:
    """The options of "paper" on images, beside those of its methods."""

    comparators: tuple[str, ...] = ("encoder", "wi-hsnn", "vgg16")  # those that download first, to fail early
    count: int | None = None  # the most bands in a row of the tables; all by default
    translator_method: Literal["unet", "auto"] = "unet"
    translator_epochs: int | None = None

    def __post_init__(self) -> None:
        check_range("count", self.count, 1)
        check_range("translator_epochs", self.translator_epochs, 1)
        given = [name for name in self.comparators if name not in (PROPOSED, "none")]
        object.__setattr__(self, "comparators", tuple(dict.fromkeys(given)))
        for name in self.comparators:
            if name not in (known := method_names("images")):
                raise InputError(f"There is no comparator '{name}'. {suggestion(name, known)}")


class BandArm(NamedTuple):
    """`cnn` with the best `size` bands for one goal: the label or the energy."""

    source: str  # REAL or PREDICTED
    goal: str
    size: int

    @property
    def name(self) -> str:
        return f"{PROPOSED} + {self.size} {self.source} for {self.goal}"


@dataclass(frozen=True, eq=False)
class FoldFindings:
    bands: dict[BandArm, tuple[float, ...]]  # chosen on the fold's training rows
    quality: pd.DataFrame | None  # `band`, `psnr` and `ssim` on its test rows, where those have real bands
    rows: int  # tested


def goals(references: References) -> list[str]:
    """What the paper's tables score: LABEL, and the name of the energy target."""
    energy = [target.name for target in references.panel.targets if target.nutrient == "energy"]
    found = [LABEL] * (references.labels is not None) + energy[:1]
    if not found:
        raise InputError(
            f"{option('methods', ['paper'])} scores classes and energy. Give {option('label')}, a column such "
            "as energy_kcal, or both."
        )
    return found


def run_imaging_study(
    captures: Captures,
    references: References,
    splits: list[Split],
    plan: Plan,
    remarks: tuple[str, ...],
    settings: Settings,
) -> tuple[Evaluation, list[FoldFindings]]:
    """Every arm's pooled test rows, with `cnn` on RGB first, and what each fold found."""
    jobs = [
        (plan, settings, captures[split.train], references[split.train], captures[split.test], split.name)
        for split in splits
    ]
    folds = list(parallel_map(_study_fold, jobs, "Evaluating"))
    names = dict.fromkeys([PROPOSED, *folds[0][0]])
    results = {name: [own[name] for own, _ in folds] for name in names}
    evaluation = pooled_folds(captures, references, results, splits, plan, remarks)
    return evaluation, [findings for _, findings in folds]


def _study_fold(
    job: tuple[Plan, Settings, Captures, References, Captures, str],
) -> tuple[dict[str, FoldResult], FoldFindings]:
    plan, settings, training, references, test, fold = job
    fitted: dict[tuple[str, tuple[float, ...], bool], FoldResult] = {}

    def result(
        method: str, bands: tuple[float, ...] = (), translator: Translator | None = None
    ) -> FoldResult:
        """One network gives the label and the energy, so a set that suits both is trained once."""
        key = (method, bands, translator is None)
        if key not in fitted:
            arm = partial(fit_model, plan=replace(plan, method=method, bands=bands, translator=translator))
            fitted[key] = run_fold((arm, training, references, test, fold))
        return fitted[key]

    results = {method: result(method) for method in (*settings.comparators, PROPOSED)}
    candidates, translator = choose_bands(training, plan.bands, plan.translator)
    candidates = tuple(sorted(set(candidates)))
    if not candidates:
        return results, FoldFindings({}, None, len(test))
    if translator is None:
        paired = replace(training, bands=candidates)
        translator = train_fold_translator(
            paired,
            references.groups,
            plan.seed,
            plan.options,
            settings.translator_method,
            settings.translator_epochs,
        )
    sources = {REAL: training} if set(candidates) <= set(training.bands) else {}
    sources[PREDICTED] = translator.apply(training)

    chosen = {}
    count = min(settings.count or len(candidates), len(candidates))
    for source, images in sources.items():
        best = quick_choices(
            replace(images, bands=candidates), references, goals(references), count, plan.seed
        )
        for goal, sets in best.items():
            for bands in sets:
                arm = BandArm(source, goal, len(bands))
                chosen[arm] = bands
                results[arm.name] = result(PROPOSED, bands, translator if source == PREDICTED else None)
    quality = None
    if set(translator.bands) <= set(test.bands):
        scores = score_translator(translator, test)
        quality = scores[scores["band"].isin(candidates)]
    return results, FoldFindings(chosen, quality, len(test))
