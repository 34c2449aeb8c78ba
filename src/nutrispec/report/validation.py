"""The report and result files of a validation."""

from pathlib import Path

import pandas as pd

from nutrispec.outputs import Kind
from nutrispec.report.charts import ORANGE, Axis, Chart, Line, Points, Rule
from nutrispec.report.folder import write_results
from nutrispec.report.outcome import (
    RULE_OF_THUMB,
    class_section,
    counted,
    distance_section,
    prediction_section,
    shown,
    subset_sections,
    verdict_section,
    worst_section,
)
from nutrispec.report.outcome.fitness import fitness
from nutrispec.report.page import Item, Section
from nutrispec.samples import Spectra
from nutrispec.workflows.maintain import FINE, LEVEL, RULES, Validation

_DEFINITIONS = (
    "The figures are of accepted rows with a lab value, in each target's unit. Bias is the mean of predicted minus "
    "reference, and SEP the standard deviation of that error. Expected SEP is the model's own held-out RMSE. Slope "
    "is that of reference on predicted. RPD is the references' standard deviation over SEP. Coverage is the share "
    "of lab values inside their interval, which should be {coverage:.0%}. The bias limit and the SEP limit are those "
    "of ISO 12099: a sound model passes each 19 times in 20.",
    "Each p is the chance of so poor a figure from a sound model: Student's t for the bias against 0 and the slope "
    "against 1, Fisher's F for SEP against that expected, and the binomial tail for coverage. The scans of one "
    "sample count once. A fault needs p under {level:g} and must be large enough to matter. These are common "
    "statistics; no compliance with ISO 12099 or any other standard is claimed.",
)
_CHART = f"Each sample's mean error in input order, with lines at 2 and 3 times the expected SEP. {RULES}"


def write_validation(validation: Validation, folder: str | Path) -> None:
    """Write report.html, validation.csv, predictions.csv and any scores_by.csv.

    Parameters
    ----------
    validation : Validation
        The result of `validate`.
    folder : path
        Made if absent. Only the files of an earlier validation are replaced.
    """
    scores = validation.scores
    outcome = validation.outcome
    samples = validation.samples
    definitions = [text.format(coverage=validation.coverage, level=LEVEL) for text in _DEFINITIONS]
    tests = [name for name in scores if name.endswith("_p")]
    sections = [
        _opening(validation),
        worst_section(outcome),
        verdict_section(outcome, validation.predictions),
        *subset_sections(outcome),
        Section("Figures", [shown(scores.drop(columns=["verdict", "why", *tests])), definitions[0]]),
        Section("Tests", [shown(scores[["target", *tests]]), definitions[1]] if tests else []),
        _control_section(validation),
        prediction_section(outcome),
        class_section(outcome),
        distance_section(outcome, samples.values if isinstance(samples, Spectra) else None),
    ]
    files = {"validation.csv": scores, "predictions.csv": validation.predictions}
    if len(validation.scores_by):
        files["scores_by.csv"] = validation.scores_by
    write_results(
        folder, files, Kind.VALIDATION, "Validation report", sections, validation.model.identity_line
    )


def _opening(validation: Validation) -> Section:
    """A target with a fault is fit for nothing until that is mended, however small its error looks."""
    faults = validation.scores[validation.scores.verdict != FINE].itertuples()
    cautions = {row.target: (row.verdict, f"{row.why[:1].upper()}{row.why[1:]}.") for row in faults}
    items: list[Item] = [
        validation.advice,
        *validation.remarks,
        fitness(validation.outcome, validation.coverage, cautions),
    ]
    if (panel := validation.model.panel).targets:
        items.append(
            f"The ranges are those of the lab values tested here, {panel.basis.text}. {RULE_OF_THUMB}"
        )
    return Section(f"Verdict: {validation.verdict}", items)


def _control_section(validation: Validation) -> Section:
    charts = {name: chart for name, chart in validation.charts.items() if len(chart)}
    if not charts:
        return Section("Control chart", [])
    alarms = pd.concat(charts, names=["target"]).reset_index(level=0).query("alarm != ''")
    alarms = alarms[["id", "target", "alarm", "error", "reference", "value"]]
    seps = validation.scores.set_index("target").expected_sep
    plots = [_control_chart(name, chart, seps[name]) for name, chart in charts.items()]
    listed = (
        Section(f"{counted(len(alarms), 'sample')} in alarm", [alarms])
        if len(alarms)
        else "There is no alarm."
    )
    return Section("Control chart", [_CHART, *plots, listed])


def _control_chart(name: str, chart: pd.DataFrame, sep: float) -> Chart:
    calm = chart[chart.alarm == ""]
    alarms = chart[chart.alarm != ""]
    marks = [
        Rule(y=0),
        *(Rule(y=side * sep, dashed=True, name="2 SEP") for side in (-2, 2)),
        *(Rule(y=side * sep, dashed=True, colour=ORANGE, name="3 SEP") for side in (-3, 3)),
        Line(chart.index + 1, chart.error, 0.6),
        Points(calm.index + 1, calm.error, calm.id),
        Points(alarms.index + 1, alarms.error, alarms.id, 4, colour=ORANGE, name="alarm"),
    ]
    return Chart(name, Axis("sample, in input order", whole=True), Axis("error"), marks, wide=True)
