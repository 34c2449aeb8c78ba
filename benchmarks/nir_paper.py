"""The figures of docs/benchmarks/nir-paper.md: the paper's line-up, its loss over seeds, and what U is worth.

python benchmarks/nir_paper.py [tecator] [milk] [simulation]
"""

import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from data import DATA

import nutrispec
from nutrispec.cli.printing import table_text
from nutrispec.datasets.nir_simulation import simulate_foods
from nutrispec.numerics.bootstrap import resampled, with_interval
from nutrispec.numerics.error_scale import ErrorScale
from nutrispec.numerics.folds import group_folds
from nutrispec.numerics.paper_metrics import Errors
from nutrispec.nutrition.energy import energy_mismatch
from nutrispec.workflows.evaluation.paper_study import PROPOSED, errors_of, ranking_skill

SEEDS = range(5)


def load(name: str) -> tuple[nutrispec.Spectra, dict]:
    if name == "simulation":
        return simulate_foods(), {"group": "food", "folds": 10}
    if name == "tecator":
        choices = {"targets": ["fat_pct", "protein_pct"], "nutrients": {"carbohydrate": 0}, "folds": 10}
        return nutrispec.read(DATA / "nir" / "tecator.csv"), choices | {"group": "spectrum_group"}
    choices = {"nutrients": {"carbohydrate": "lactose_pct"}, "group": "cow", "fold_column": "fold"}
    return nutrispec.read(DATA / "nir" / "milk_leuven.csv"), choices


def show(title: str, table) -> None:
    print(f"\n{title}\n{table_text(pd.DataFrame(table))}", flush=True)


def rmse_z(errors: Errors) -> float:
    return float(np.sqrt(np.mean(errors.row_error**2)))


def line_up(evaluation) -> None:
    study = evaluation.study
    show("Line-up", study["paper_summary"])
    show("Paired differences", study["paper_differences"].query("metric == 'rmse_z'"))
    show(
        "Ranking of errors",
        study["paper_ranking"][lambda table: table.method.isin([PROPOSED, "mlp", "auto"])],
    )
    show("Thresholds", study["paper_thresholds"])
    show("Physical units", study["paper_metrics"].query("selection == 'all' and method == @PROPOSED"))
    print(f"Processor time of all fits: {sum(evaluation.seconds.values()):.0f} s")


def loss_over_seeds(spectra, choices: dict, first) -> None:
    """A seed draws the folds, the first weights and the batches."""
    rows = []
    for seed in SEEDS:
        run = nutrispec.evaluate(spectra, methods=["mlp", PROPOSED], seed=seed, **choices) if seed else first
        plain, proposed = (run.outcomes[name] for name in ("mlp", PROPOSED))
        rows.append(
            {
                "mlp": rmse_z(errors_of(plain)),
                PROPOSED: rmse_z(errors_of(proposed)),
                "median U, mlp": np.median(plain.assessment.energy_mismatch),
                f"median U, {PROPOSED}": np.median(proposed.assessment.energy_mismatch),
            }
        )
    table = pd.DataFrame(rows).assign(difference=lambda table: table[PROPOSED] - table.mlp)
    show("The loss against plain squared error", pd.concat([table, table.agg(["mean", "std"])]).reset_index())


def blends(evaluation) -> None:
    auto, network = (errors_of(evaluation.outcomes[name]) for name in ("auto", PROPOSED))
    rows = []
    for weight in (0.1, 0.25, 0.5, 1.0):
        blend = Errors(auto.reference, (1 - weight) * auto.predicted + weight * network.predicted)
        own, base = (
            resampled(partial(errors.metrics, predictors=0), evaluation.references.groups, 0)["rmse_z"]
            for errors in (blend, auto)
        )
        rows.append({"network's weight": weight} | with_interval("ratio", own / base))
    show("RMSE of a blend with the network, over that of auto", rows)


def energy_check(spectra, choices: dict, evaluation) -> None:
    """U from several sources, alone and as a learned part of `uncertainty`."""
    rule, groups = evaluation.references.panel.energy, evaluation.references.groups
    values = {name: outcome.assessment.value for name, outcome in evaluation.outcomes.items()}
    apart = _energy_alone(spectra, choices, evaluation.references.panel)
    rows = []
    for name, other in ((PROPOSED, "auto"), ("auto", PROPOSED)):
        outcome, implied = evaluation.outcomes[name], rule.implied(values[name])
        error, uncertainty = errors_of(outcome).row_error, outcome.assessment.uncertainty
        signals = {
            "its own U": outcome.assessment.energy_mismatch,
            "U against a network for energy alone": energy_mismatch(apart, implied),
            f"U against the energy of {other}": energy_mismatch(rule.stated(values[other]), implied),
            "gap in kcal to a network for energy alone": np.abs(apart - implied),
        }

        def ratio(score, error=error):
            return resampled(partial(ranking_skill, error, score), groups, 0)["rmse_ratio"]

        base = ratio(uncertainty)
        for label, signal in signals.items():
            mixed = ratio(_learned_mix([uncertainty, signal], outcome.errors, groups))
            row = {"errors of": name, "signal": label, "alone": ratio(signal)[0], "uncertainty": base[0]}
            rows.append(row | {"mixed": mixed[0]} | with_interval("change", mixed - base))
    show("RMSE of the most trusted 72%, over that of all scans", rows)


def _energy_alone(spectra, choices: dict, panel) -> np.ndarray:
    """Held-out energy from a network that learns nothing else."""
    columns = spectra.table.reindex(columns=panel.names).to_numpy(dtype=float)
    computed = panel.targets[panel.energy.column].computed
    energy = panel.energy.implied(columns) if computed else panel.energy.stated(columns)
    spectra = replace(spectra, table=spectra.table.assign(energy_kcal=energy.astype(str)))
    run = nutrispec.evaluate(
        spectra, methods="mlp", **choices | {"targets": ["energy_kcal"], "nutrients": {}}
    )
    return run.outcomes["mlp"].assessment.value[:, 0]


def _learned_mix(signs: list[np.ndarray], errors: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each row is scored by weights that were learned from other groups."""
    folds, mixed = group_folds(groups, 5, 0), np.empty(len(groups))
    for fold in range(5):
        test = folds == fold
        scale = ErrorScale.fit([sign[~test] for sign in signs], errors[~test])
        mixed[test] = scale.spread([sign[test] for sign in signs])[:, 0] / scale.sizes[0]
    return mixed


def main(names: list[str]) -> None:
    for name in names or ["tecator", "milk", "simulation"]:
        print(f"\n===== {name} =====")
        spectra, choices = load(name)
        evaluation = nutrispec.evaluate(spectra, methods="paper", **choices)
        line_up(evaluation)
        blends(evaluation)
        energy_check(spectra, choices, evaluation)
        loss_over_seeds(spectra, choices, evaluation)


if __name__ == "__main__":
    main(sys.argv[1:])
