"""The report and result files of a band selection."""

import math
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from nutrispec.outputs import Kind
from nutrispec.report.folder import write_results
from nutrispec.report.page import BLUE, GREY, ORANGE, Section, new_figure
from nutrispec.workflows.selection.select import RGB, Selection

_MOST_LABELS = 20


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
        Section("Best bands for each count", [scores, table, _overview(selection), _measures(selection)]),
        Section("Choice of each fold", [stability, folds]),
    ]
    if len(correlations):
        text = "Pearson's r over the counts. So few points give a description, not a test."
        sections.append(Section("Correlations with the scores", [text, correlations]))
    files = {"selection.csv": table, "correlations.csv": correlations}
    write_results(folder, files, Kind.SELECTION, "Band selection", sections)


def _overview(selection: Selection) -> Figure:
    figure, axes = new_figure(1, 2, width=5.4, height=3.4)
    error, bands = axes[0]
    baseline = selection.table.bands[0]
    rows = selection.table.iloc[1:]
    error.vlines(
        rows["count"], rows.error_ratio_low, rows.error_ratio_high, color=BLUE, alpha=0.4, linewidth=4
    )
    error.plot(rows["count"], rows.error_ratio, "o-", color=BLUE)
    error.axhline(1, color=GREY, linestyle="--", label=baseline)
    error.set(xlabel="bands", ylabel="error ratio, with its 95% interval", ylim=(0, None))
    error.legend(frameon=False, fontsize=8)
    labelled = baseline == RGB and len(selection.candidates) <= _MOST_LABELS
    place = {nm: i if labelled else nm for i, nm in enumerate(selection.candidates)}
    layers = [(sets, GREY, 13, 0.25) for sets in selection.by_fold.values()] + [
        (selection.chosen, ORANGE, 6, 1)
    ]
    for sets, colour, size, alpha in layers:
        points = [(place[nm], len(one)) for one in sets for nm in one]
        bands.plot(
            *zip(*points, strict=True), "o", color=colour, markersize=size, alpha=alpha, markeredgewidth=0
        )
    if labelled:
        bands.set_xticks(list(place.values()), [f"{nm:g}" for nm in place])
    bands.set(xlabel="wavelength, nm (orange: chosen on all rows; grey: by a fold)", ylabel="bands")
    for axis in (error.xaxis, bands.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return figure


def _measures(selection: Selection) -> Figure:
    columns = min(len(selection.measures), 4)
    figure, axes = new_figure(math.ceil(len(selection.measures) / columns), columns, width=2.7, height=2.4)
    for name, panel in zip(selection.measures, axes.flat, strict=False):
        panel.plot(selection.table["count"][1:], selection.table[name][1:], "o-", color=BLUE)
        panel.axhline(selection.table[name][0], color=GREY, linestyle="--")
        panel.set(xlabel="bands", ylabel=name, ylim=(0, None))
        panel.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    for panel in axes.flat[len(selection.measures) :]:
        panel.set_visible(False)
    return figure
