"""The report and result files of a validation."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from nutrispec.outputs import Kind
from nutrispec.report.folder import write_results
from nutrispec.report.page import BLUE, GREY, ORANGE, Section, new_figure
from nutrispec.workflows.maintain.validate import LEVEL, Validation

_DEFINITIONS = (
    "The figures are of accepted rows with a lab value, in each target's unit. Bias is the mean of predicted minus "
    "reference, and SEP the standard deviation of that error. Expected SEP is the model's own held-out RMSE. Slope "
    "is that of reference on predicted. RPD is the references' standard deviation over SEP. Coverage is the share "
    "of lab values inside their interval, which should be {coverage:.0%}.",
    "Each p is the chance of so poor a figure from a sound model: Student's t for the bias against 0 and the slope "
    "against 1, Fisher's F for SEP against that expected, and the binomial tail for coverage. The scans of one "
    "sample count once. A fault needs p under {level:g} and must be large enough to matter. These are common "
    "statistics; no compliance with ISO 12099 or any other standard is claimed.",
)
_CHART = (
    "Each sample's mean error in input order, with lines at 2 and 3 times the expected SEP. Orange marks an alarm: "
    "one sample past 3 SEP, two of three past 2 SEP on one side, or nine in a row on one side of zero."
)


def write_validation(validation: Validation, folder: str | Path) -> None:
    """Write report.html, validation.csv and predictions.csv.

    Parameters
    ----------
    validation : Validation
        The result of `validate`.
    folder : path
        Made if absent. Only the files of an earlier validation are replaced.
    """
    scores = validation.scores
    predictions = validation.predictions
    definitions = [text.format(coverage=validation.coverage, level=LEVEL) for text in _DEFINITIONS]
    tests = [name for name in scores if name.endswith("_p")]
    sections = [
        Section(
            f"Verdict: {validation.verdict}",
            [validation.advice, *validation.remarks, scores[["target", "verdict", "why"]]],
        ),
        Section("Figures", [scores.drop(columns=["verdict", "why", *tests]), definitions[0]]),
    ]
    if tests:
        sections.append(Section("Tests", [scores[["target", *tests]], definitions[1]]))
    if charts := {name: chart for name, chart in validation.charts.items() if len(chart)}:
        alarms = pd.concat(charts, names=["target"]).reset_index(level=0).query("alarm != ''")
        seps = scores.set_index("target").expected_sep
        plots = [plot for name, chart in charts.items() for plot in _plots(name, chart, seps[name])]
        sections.append(
            Section("Control chart", [_CHART, *plots, alarms if len(alarms) else "There is no alarm."])
        )
    if len(rejected := predictions.loc[~predictions.accepted, ["id", "reason"]]):
        sections.append(Section("Rejected rows", [rejected]))
    files = {"validation.csv": scores, "predictions.csv": predictions}
    write_results(folder, files, Kind.VALIDATION, "Validation report", sections)


def _plots(name: str, chart: pd.DataFrame, sep: float) -> list[Figure]:
    """Predicted against reference, and the control chart. They are two figures, so that a phone stacks them."""
    first, ((scatter,),) = new_figure(width=5.0, height=2.7)
    scatter.axline((chart.reference.mean(),) * 2, slope=1, color=GREY, linewidth=1)
    scatter.set(xlabel="reference", ylabel="predicted", title=name)
    second, ((control,),) = new_figure(width=5.0, height=2.7)
    control.plot(chart.index + 1, chart.error, color=BLUE, linewidth=0.6)
    for times, style in ((0, "-"), (2, ":"), (-2, ":"), (3, "--"), (-3, "--")):
        control.axhline(times * sep, color=GREY, linestyle=style, linewidth=1)
    control.set(xlabel="sample, in input order", ylabel="error", title=name)
    for rows, colour in ((chart[chart.alarm == ""], BLUE), (chart[chart.alarm != ""], ORANGE)):
        scatter.plot(rows.reference, rows.value, ".", color=colour)
        control.plot(rows.index + 1, rows.error, ".", color=colour)
    return [first, second]
