"""A Shewhart chart of prediction errors, with three of the rules of Nelson (J. Qual. Technol. 16, 1984)."""

import pandas as pd

_RUN = 9  # samples in a row on one side of zero: Nelson's second rule


def control_chart(rows: pd.DataFrame, sep: float) -> pd.DataFrame:
    """Each sample's mean prediction and error, in input order, and the rule that it breaks, if any."""
    chart = rows.groupby("group", sort=False).agg({"id": "first", "reference": "mean", "value": "mean"})
    chart = chart.reset_index(drop=True).assign(error=lambda table: table.value - table.reference, alarm="")
    for errors in (chart.error, -chart.error):
        chart.loc[(errors > 0).rolling(_RUN).sum() == _RUN, "alarm"] = f"{_RUN} in a row on one side"
        warned = errors > 2 * sep
        chart.loc[warned & (warned.rolling(3, min_periods=1).sum() >= 2), "alarm"] = "2 of 3 past 2 SEP"
        chart.loc[errors > 3 * sep, "alarm"] = "past 3 SEP"
    return chart
