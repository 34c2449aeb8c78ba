"""Numbers and scores as a reader sees them."""

import numpy as np
import pandas as pd

from nutrispec.model import Outcome

_HEADINGS = {
    "rmse": "RMSE",
    "batch_rmse": "RMSE, new batch",
    "rmse_accepted": "RMSE, accepted",
    "mae": "MAE",
    "mape": "MAPE %",
    "sep": "SEP",
    "expected_sep": "expected SEP",
    "sep_limit": "SEP limit",
    "sep_p": "SEP p",
    "rpd": "RPD",
    "r2": "R2",
    "acceptance": "accepted",
    "coverage_accepted": "coverage, accepted",
    "coverage_low_third": "low third",
    "coverage_middle_third": "middle third",
    "coverage_high_third": "high third",
    "accuracy_accepted": "accuracy, accepted",
}
_SHARES = r"(coverage(?!_p)|acceptance|(expected_)?accuracy|(mean_)?confidence|share_)"


def number(value: float) -> str:
    """Three digits, and never an exponent."""
    digits = max(3, len(f"{abs(value):.0f}"))
    return np.format_float_positional(value + 0.0, digits, fractional=False, trim="-")


def percent(share: float) -> str:
    """Whole percentages, but only all is 100% and only none is 0%."""
    if np.isnan(share):
        return ""
    if 0.99 < share < 1 or 0 < share < 0.01:
        return f"{min(max(share, 0.001), 0.999):.1%}"
    return f"{share:.0%}"


def span(low: float, high: float) -> str:
    return "" if np.isnan(low) else f"{number(low)} to {number(high)}"


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def shown(table: pd.DataFrame, columns: list[str] | None = None) -> pd.DataFrame:
    """Those of the columns that hold anything, with shares as percentages, under their headings."""
    table = (table if columns is None else table.filter(columns)).dropna(axis=1, how="all")
    shares = table.select_dtypes("float").columns
    shares = shares[shares.str.match(_SHARES)]
    return table.assign(**{name: table[name].map(percent) for name in shares}).rename(columns=_HEADINGS)


def has_choice(outcome: Outcome) -> bool:
    """Whether there are labels to get wrong. A model of one class only accepts or rejects."""
    return outcome.references.labels is not None and len(outcome.references.classes) > 1
