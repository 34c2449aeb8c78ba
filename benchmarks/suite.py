"""Accuracy, coverage and rejections on the NIR suite.

python benchmarks/suite.py [METHOD [SET...]]
"""

import sys

import numpy as np
import pandas as pd
from suite_sets import SETS, SUITE, geometric_mean, load, truth

import nutrispec


def run(name: str, method: str) -> dict:
    spectra, choices = load(name)
    evaluation = nutrispec.evaluate(spectra, methods=method, fold_column="fold", **choices)
    outcome, scores = evaluation.outcomes[method], evaluation.scores
    ratios = scores.rmse.to_numpy() / SUITE[SUITE.set == name].tuned_pls_rmse.to_numpy()
    trusted = np.argsort(outcome.assessment.uncertainty)[: round(0.72 * len(outcome.ids))]
    return {
        "set": name,
        "folds": len(set(evaluation.folds)),
        "score": geometric_mean(ratios),
        "worst_target": ratios.max(),
        "coverage": scores.coverage.mean(),
        "rejected": 1 - outcome.accepted.mean(),
        "trusted_72": geometric_mean(np.sqrt(np.mean(outcome.errors[trusted] ** 2, axis=0)) / scores.rmse),
        "cpu_s": evaluation.seconds[method],
        "rmse": " ".join(f"{value:.3g}" for value in scores.rmse),
    }


def official_tecator(method: str) -> float:
    spectra, choices = load("tecator")
    training, test = (spectra[spectra.column("split") == part] for part in ("train", "test"))
    fat = nutrispec.train(training, method=method, **choices).predict(test, show_rejected=True).fat_pct
    return float(np.sqrt(np.mean((fat - truth(test, ["fat_pct"])[:, 0]) ** 2)))


if __name__ == "__main__":
    method = sys.argv[1] if sys.argv[1:] else "auto"
    table = pd.DataFrame([run(name, method) for name in sys.argv[2:] or SETS])
    five = table[table.folds == 5]
    print(table.round(3).to_string(index=False))
    print(f"suite score {geometric_mean(table.score):.3f}; worst set {table.score.max():.3f}")
    print(f"five-fold sets: coverage {five.coverage.mean():.1%} (lowest {five.coverage.min():.1%})")
    print(f"five-fold sets: rejected {five.rejected.mean():.1%}")
    print(f"RMSE of the 72% most trusted over all: {geometric_mean(table.trusted_72):.3f}")
    print(f"Tecator official split, fat RMSE: {official_tecator(method):.3f}")
