"""Figures of merit."""

import numpy as np

from nutrispec.nutrition import FLOOR_KCAL

_ROUNDING = 1e-9  # of a column's largest value: far under any lab's precision, and far over float64's


def is_zero(reference: np.ndarray) -> np.ndarray:
    """Which references are zero but for rounding, as carbohydrate by difference can be. Columns are targets."""
    size = np.abs(reference)
    return size <= _ROUNDING * np.nanmax(size, axis=0, initial=0)


def rmse(errors: np.ndarray) -> float:
    return float(np.sqrt(np.mean(errors**2))) if errors.size else np.nan


def share(flags: np.ndarray) -> float:
    return float(np.mean(flags)) if flags.size else np.nan


def regression_metrics(reference: np.ndarray, predicted: np.ndarray, floor: float = 0.0) -> dict[str, float]:
    """Errors are predicted minus reference; the slope is that of reference on predicted.

    Bias, SEP and slope are as in ISO 12099, and RPD is from Williams and Sobering (1993).
    Rows where either is missing are left out. MAPE counts references under `floor` as `floor`.
    """
    known = np.isfinite(reference) & np.isfinite(predicted)
    reference = reference[known]
    predicted = predicted[known]
    if len(reference) < 2:
        return {"n": len(reference), "rmse": rmse(predicted - reference)}
    errors = predicted - reference
    size = np.maximum(np.abs(reference), floor)
    counted = ~is_zero(size)
    with np.errstate(all="ignore"):
        return {
            "n": len(errors),
            "rmse": rmse(errors),
            "mae": float(np.abs(errors).mean()),
            "mape": 100 * share(np.abs(errors[counted]) / size[counted]),
            "bias": float(errors.mean()),
            "sep": float(errors.std(ddof=1)),
            "slope": float(np.cov(reference, predicted)[0, 1] / predicted.var(ddof=1)),
            "rpd": float(reference.std(ddof=1) / errors.std(ddof=1)),
            "r2": float(1 - np.mean(errors**2) / reference.var()),
        }


def mape_floor(nutrient: str | None, scale: float) -> float:
    """Energy under 5 kcal counts as 5 in a percentage error."""
    return FLOOR_KCAL / scale if nutrient == "energy" else 0.0


def error_against_acceptance(errors: np.ndarray, uncertainty: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The share of rows kept, most trusted first, and the RMSE of those kept."""
    known = np.isfinite(errors)
    ranked = errors[known][np.argsort(uncertainty[known], kind="stable")]
    counts = np.arange(1, len(ranked) + 1)
    return counts / len(ranked), np.sqrt(np.cumsum(ranked**2) / counts)
