"""How `select` scores a set of bands."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from nutrispec.method import Estimate
from nutrispec.numerics import mape_floor, resampled, with_interval
from nutrispec.samples import References
from nutrispec.trust import Confidence, reported


def correlations(table: pd.DataFrame, measures: tuple[str, ...], with_rgb: bool) -> pd.DataFrame:
    """Pearson's r of the columns `count`, `psnr` and `ssim` with each measure. It takes three rows.

    The first row is the baseline. RGB alone has a count of 0 and no PSNR, and the full spectrum has no LEDs.
    """
    causes = [name for name in ("count", "psnr", "ssim") if name in table]
    figures = table[[*causes, *measures]].astype(float)
    found = figures.iloc[1:].corr(min_periods=3).loc[causes].assign(over="1 band or more")
    if with_rgb:
        found = pd.concat([found, figures.corr(min_periods=3).loc[["count"]].assign(over="RGB alone too")])
    found = found[["over", *measures]].dropna(how="all", subset=list(measures))
    return found.rename_axis("correlation_with").reset_index()


class Losses:
    """Each row's loss on each measure: a target's squared or relative error, and the label's Brier score (1950).

    With `relative`, energy and mass are measured by MAPE, as image networks are trained.
    """

    def __init__(self, references: References, relative: bool) -> None:
        self.references = references
        targets = references.panel.targets
        self.relative = np.array([relative and t.nutrient in ("energy", "mass") for t in targets], dtype=bool)
        self.floors = np.array([mape_floor(t.nutrient, t.scale) or 1 / t.scale for t in targets])
        self.names = [
            f"{t.name}_{'mape' if r else 'rmse'}" for t, r in zip(targets, self.relative, strict=True)
        ]
        labelled = [1.0] * (references.labels is not None)
        self.powers = np.concatenate([np.where(self.relative, 1, 0.5), labelled])
        self.counted = np.array([not t.computed for t in targets] + labelled, dtype=bool)

    def by_row(self, estimate: Estimate) -> np.ndarray:
        """(rows, measures), NaN where there is no lab value."""
        panel = self.references.panel
        truth = self.references.values
        labels = self.references.labels
        errors = np.abs(panel.clip(reported(estimate.value, panel, False)) - truth)
        losses = np.where(self.relative, 100 * errors / np.maximum(truth, self.floors), errors**2)
        if labels is None:
            return losses
        chances = Confidence(1.0).probabilities(estimate.logits)
        brier = ((chances - (labels[:, None] == np.arange(chances.shape[1]))) ** 2).sum(axis=1)
        return np.column_stack([losses, brier])

    def _means(self, losses: np.ndarray, weights: np.ndarray) -> np.ndarray:
        with np.errstate(invalid="ignore"):
            return (weights @ np.nan_to_num(losses) / (weights @ np.isfinite(losses))) ** self.powers

    def _overall(self, losses: np.ndarray, weights: np.ndarray) -> float:
        logs = np.log(self._means(losses, weights)[self.counted] + 1e-12)
        return float(np.exp(np.ma.masked_invalid(logs).mean()))

    def overall(self, estimate: Estimate) -> float:
        """The geometric mean of the measures, so that no target's unit matters. The search lowers this."""
        return self._overall(self.by_row(estimate), np.ones(len(estimate.value)))

    def of_target(self, estimate: Estimate, name: str) -> float:
        """The mean loss on one target, or on "label"."""
        column = [*self.references.panel.names, "label"].index(name)
        return float(np.nanmean(self.by_row(estimate)[:, column]))

    def row(self, estimate: Estimate, baseline: Estimate, seed: int) -> dict[str, Any]:
        """The measures, and the overall error over the baseline's with a paired 95% interval over groups."""
        own = self.by_row(estimate)
        other = self.by_row(baseline)
        once = np.ones(len(own))
        scores: dict[str, Any] = {}
        if self.references.labels is not None:
            scores["accuracy"] = float(
                np.mean(np.argmax(np.asarray(estimate.logits), 1) == self.references.labels)
            )
        scores |= dict(zip(self.names, self._means(own, once).tolist(), strict=False))

        def ratios(resamples: np.ndarray) -> dict[str, np.ndarray]:
            return {"ratio": np.array([self._overall(own, w) / self._overall(other, w) for w in resamples])}

        return scores | with_interval("error_ratio", resampled(ratios, self.references.groups, seed)["ratio"])
