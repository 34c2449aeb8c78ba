"""The report and result files of a band selection."""

from pathlib import Path

import pandas as pd

from nutrispec.outputs import Kind
from nutrispec.report.charts import GREY, ORANGE, Axis, Bars, Chart, Line, Points, Rule
from nutrispec.report.folder import write_results
from nutrispec.report.page import Section
from nutrispec.workflows.selection import Selection

_COUNT = Axis("bands", whole=True)


def write_selection(selection: Selection, folder: str | Path) -> None:
    """Write report.html, selection.csv and correlations.csv.

    Parameters
    ----------
    selection : Selection
        The result of `select`.
    folder : path
        Made if absent. Only the files of an earlier selection are replaced.
    """
    table = selection.table
    correlations = selection.correlations
    scores = (
        "The bands, in nm, were chosen on all rows. The scores are of test folds, each with the bands that its own "
        "training rows chose. The error ratio is the overall error over that of the first row, with a paired 95% "
        "interval over groups."
    )
    stability = (
        "Where the folds disagree, several sets do about equally well, or the samples are too few to tell."
    )
    folds = pd.DataFrame(
        {
            f"fold {name}": [" ".join(f"{nm:g}" for nm in s) for s in sets]
            for name, sets in selection.by_fold.items()
        }
    )
    folds.insert(0, "count", folds.index + 1)
    sections = [
        Section("Set-up", selection.remarks),
        Section("Best bands for each count", [scores, table, _error_ratio(selection), *_measures(selection)]),
        Section("Choice of each fold", [stability, _choices(selection), folds]),
    ]
    if len(correlations):
        text = "Pearson's r, over the rows named. So few points give a description, not a test."
        sections.append(Section("Correlations with the scores", [text, correlations]))
    files = {"selection.csv": table, "correlations.csv": correlations}
    write_results(folder, files, Kind.SELECTION, "Band selection", sections)


def _error_ratio(selection: Selection) -> Chart:
    rows = selection.table.iloc[1:]
    marks = [
        Rule(y=1, dashed=True, name=selection.table.bands[0]),
        Bars(rows["count"], rows.error_ratio_low, rows.error_ratio_high, 4, 0.4, name="95% interval"),
        Line(rows["count"], rows.error_ratio),
        Points(rows["count"], rows.error_ratio, rows.bands),
    ]
    return Chart("Overall error", _COUNT, Axis("error ratio", low=0), marks)


def _measures(selection: Selection) -> list[Chart]:
    rows = selection.table.iloc[1:]
    charts = []
    for name in selection.measures:
        marks = [
            Rule(y=selection.table[name][0], dashed=True, name=selection.table.bands[0]),
            Line(rows["count"], rows[name]),
            Points(rows["count"], rows[name], rows.bands),
        ]
        charts.append(Chart(name, _COUNT, Axis("", low=0), marks))
    return charts


def _choices(selection: Selection) -> Chart:
    by_fold = [bands for sets in selection.by_fold.values() for bands in sets]
    marks = []
    for name, sets, colour, radius in (
        ("chosen by a fold", by_fold, f"{GREY}60", 7),
        ("chosen on all rows", selection.chosen, ORANGE, 4),
    ):
        wavelengths = [nm for bands in sets for nm in bands]
        counts = [len(bands) for bands in sets for _ in bands]
        marks.append(Points(wavelengths, counts, [name] * len(counts), radius, colour=colour, name=name))
    return Chart("Chosen bands", Axis("wavelength, nm"), _COUNT, marks, wide=True)
