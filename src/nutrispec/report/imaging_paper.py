"""The sections of an evaluation's report that hold the imaging paper's tables."""

from collections.abc import Mapping

import pandas as pd

from nutrispec.report.charts import Axis, Bars, Chart, Line, Points, Rule
from nutrispec.report.page import Item, Section
from nutrispec.workflows.evaluation import TITLES
from nutrispec.workflows.evaluation.imaging_study import PROPOSED

_SCORES = (
    "Each fold chose its bands on its own training rows, and the commonest choice is shown. The difference is "
    "from cnn on RGB, in points, with a paired 95% interval. An SD is between folds or between seeds."
)
_TEXTS = {
    "paper_table_2": "PSNR in dB and SSIM on the test rows. The last two rows are over the bands.",
    "paper_correlations": "Pearson's r. So few points give a description, not a test.",
}


def imaging_paper_sections(tables: Mapping[str, pd.DataFrame]) -> list[Section]:
    sections = []
    for name, table in tables.items():
        items: list[Item] = [f"{_TEXTS.get(name, _SCORES)} The split is {table['split'][0]}."]
        items.append(table.drop(columns="split"))
        if "chosen_in" in table and "difference_low" in table:
            items.append(_gain_chart(table))
        sections.append(Section(TITLES[name], items))
    return sections


def _gain_chart(table: pd.DataFrame) -> Chart:
    rows = table[table["images"] > 1]
    count = rows["images"] - 1
    marks = [
        Rule(y=0, dashed=True, name=f"{PROPOSED} on RGB"),
        Bars(count, rows["difference_low"], rows["difference_high"], 4, 0.4, name="95% interval"),
        Line(count, rows["difference"]),
        Points(count, rows["difference"], rows["bands"]),
    ]
    measure = "accuracy" if "accuracy" in table else "MAPE"
    return Chart(f"Change in {measure}", Axis("bands", whole=True), Axis("points"), marks)
