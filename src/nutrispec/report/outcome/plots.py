"""The plots of held-out predictions, in which each point names its row."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from nutrispec.model import Outcome
from nutrispec.numerics import error_against_acceptance, even_sample, principal_axes, row_blocks
from nutrispec.report.charts import (
    BLUE,
    GOLD,
    GREY,
    ORANGE,
    SERIES,
    Axis,
    Bars,
    Chart,
    Diagonal,
    Line,
    Points,
    Rule,
)
from nutrispec.report.charts.confusion import Confusion
from nutrispec.report.outcome.rows import widened
from nutrispec.report.outcome.text import has_choice, shown
from nutrispec.report.page import Item, Section
from nutrispec.spectral import with_snv
from nutrispec.trust import DISTANCES, LEVERAGE, RESIDUAL
from nutrispec.workflows.evaluation import confused_pairs

_KEPT = Axis("most trusted rows kept, %")
_FEWEST_KEPT = 0.1  # the error of fewer rows is mostly noise
_CURVE_POINTS = 200  # and interval bars: more only blur
_AXIS_ROWS = 300  # enough to find two principal axes
_CLASSES_IN_VIEW = 20  # a larger confusion matrix is seen only a part at a time
_BLOCK_ROWS = 4096  # bounds the memory for SNV
_LOGARITHMIC_FROM = 5  # times the limit: one such row would squeeze all others into a corner
_SMALLEST_DISTANCE = 0.01  # on a logarithmic axis, which has no zero


def prediction_section(outcome: Outcome) -> Section:
    """For each target: predicted against reference, the errors, and error against acceptance."""
    charts = [
        c for i in np.flatnonzero(outcome.scored.any(axis=0)).tolist() for c in _target_charts(outcome, i)
    ]
    return Section("Predictions", ["Hover over a point, or tap it, for its id.", *charts] if charts else [])


def _target_charts(outcome: Outcome, i: int) -> list[Chart]:
    name = outcome.references.panel.names[i]
    found = outcome.assessment
    value = found.value[:, i]
    errors = outcome.errors[:, i]
    truth = outcome.references.values[:, i]
    given = outcome.given[:, i]
    drawn = np.flatnonzero(outcome.scored[:, i] & given)
    drawn = drawn[even_sample(len(drawn), _CURVE_POINTS)]
    # The lab value is inside the interval exactly where the error is inside this bar.
    below = value[drawn] - found.high[drawn, i]
    above = value[drawn] - found.low[drawn, i]
    if drawn.size:  # one very wide interval must not flatten all the errors
        reach = max(np.abs(errors[outcome.scored[:, i]]).max(), np.quantile([-below, above], 0.9))
        below, above = np.clip([below, above], -reach, reach)
    intervals = Bars(value[drawn], below, above, opacity=0.35, colour=GREY, name="interval")
    if not outcome.scores_rejected:  # a rejected value can be wild, and no user is given it
        value = np.where(given, value, np.nan)
    kept, error = _error_curve(np.where(outcome.scored[:, i], errors, np.nan), found.uncertainty)
    return [
        Chart(
            name, Axis("lab value"), Axis("predicted"), [Diagonal(), *_points(outcome, truth, value, given)]
        ),
        Chart(
            f"{name}: errors",
            Axis("predicted"),
            Axis("predicted minus lab value"),
            [intervals, Rule(y=0), *_points(outcome, value, errors, given)],
        ),
        Chart(f"{name}: if more were rejected", _KEPT, Axis("RMSE", low=0), [Line(kept, error)]),
    ]


def _error_curve(errors: np.ndarray, uncertainty: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    kept, error = error_against_acceptance(errors, uncertainty)
    rows = np.flatnonzero(kept >= _FEWEST_KEPT)[::-1]
    rows = rows[even_sample(len(rows), _CURVE_POINTS)]
    return 100 * kept[rows], error[rows]


def _points(outcome: Outcome, x: np.ndarray, y: np.ndarray, given: np.ndarray) -> list[Points]:
    """By each row's outcome. Those without a value are rings, so that colour is not the only sign."""
    wider = widened(outcome)
    states = (
        ("ordinary", given & ~wider, BLUE),
        ("widened", given & wider, GOLD),
        ("withheld", outcome.accepted & ~given, GREY),
        ("rejected", ~outcome.accepted, ORANGE),
    )
    return [
        Points(x[rows], y[rows], outcome.ids[rows], hollow=colour in (GREY, ORANGE), colour=colour, name=name)
        for name, rows, colour in states
    ]


def class_section(outcome: Outcome) -> Section:
    if not has_choice(outcome) or not outcome.scored_labels.any():
        return Section("Confusion matrix", [])
    scored = outcome[outcome.scored_labels]
    labels = np.asarray(scored.references.labels)
    predicted = scored.predicted_labels
    classes = scored.references.classes
    items: list[Item] = [Confusion(classes, labels, predicted)]
    if len(classes) > _CLASSES_IN_VIEW:
        items.insert(0, "Scroll the matrix both ways. The plot below it shows all the classes at once.")
        items.append(_confusion_overview(classes, labels, predicted))
    kept, error = _error_curve(1.0 * (predicted != labels), scored.assessment.uncertainty)
    items.append(
        Chart("If more were rejected", _KEPT, Axis("wrong labels, %", low=0), [Line(kept, 100 * error**2)])
    )
    if len(confused := confused_pairs({"": scored})):
        items += ["The commonest mistakes:", shown(confused.drop(columns="method"))]
    return Section("Confusion matrix", items)


def _confusion_overview(classes: tuple[str, ...], labels: np.ndarray, predicted: np.ndarray) -> Chart:
    (true, given), counts = np.unique([labels, predicted], axis=1, return_counts=True)
    tips = np.array(
        [f"{classes[a]}: {n} taken for {classes[b]}" for a, b, n in zip(true, given, counts, strict=True)]
    )
    marks = [
        Points(true[cells] + 1, given[cells] + 1, tips[cells], colour=colour, name=name)
        for name, cells, colour in (("right", true == given, BLUE), ("wrong", true != given, ORANGE))
    ]
    x, y = (Axis(f"{which} class, by its place in the matrix", whole=True) for which in ("true", "predicted"))
    return Chart("All classes", x, y, marks, height=320)


def distance_section(outcome: Outcome, scans: np.ndarray | None) -> Section:
    """The leverage-residual plot, and the score plot of the scans or else of any image features."""
    text = (
        "Leverage is a row's distance from the centre of the training rows, along their main directions. The "
        "residual is what those directions leave out. Past 1 on either, a row is rejected."
    )
    charts = [_leverage_chart(outcome)]
    features = outcome.assessment.features if scans is None else scans
    if features is not None and (scores := _principal_scores(features, snv=scans is not None)) is not None:
        charts.insert(0, _score_chart(outcome, *scores))
        about = "the photos' features" if scans is None else "the scans after SNV"
        text = f"The scores are the first two principal components of {about}: look for clusters and strays. {text}"
    return Section("Scores and distances", [text, *charts])


def _leverage_chart(outcome: Outcome) -> Chart:
    distances = outcome.assessment.novelty[:, :DISTANCES] / outcome.reach
    axes = [Axis(name, low=0) for name in ("leverage", "residual")]
    if (distances > _LOGARITHMIC_FROM).any():
        axes = [Axis(axis.label, scale="log") for axis in axes]
        distances = distances.clip(min=_SMALLEST_DISTANCE)
    limits = [Rule(x=1, dashed=True), Rule(y=1, dashed=True, name="limit")]
    points = _points(outcome, distances[:, LEVERAGE], distances[:, RESIDUAL], outcome.accepted)
    return Chart("Leverage and residual", axes[0], axes[1], [*limits, *points], height=280)


def _principal_scores(features: np.ndarray, snv: bool) -> tuple[np.ndarray, np.ndarray] | None:
    """Each row on the first two principal axes, and their shares of the variance."""

    def prepared(rows: np.ndarray) -> np.ndarray:
        return with_snv(rows)[:, rows.shape[1] :] if snv else rows

    with np.errstate(all="ignore"):
        some = prepared(np.asarray(features[even_sample(len(features), _AXIS_ROWS)], dtype=float))
        some = some[np.isfinite(some).all(axis=1)]
        if min(some.shape) < 3:
            return None
        centre = some.mean(axis=0)
        sizes, axes = principal_axes(some - centre)
        if len(sizes) < 2:
            return None
        blocks = row_blocks(len(features), _BLOCK_ROWS)
        scores = np.vstack([(prepared(features[block]) - centre) @ axes[:, :2] for block in blocks])
    return scores, sizes[:2] ** 2 / np.sum(sizes**2)


def _score_chart(outcome: Outcome, scores: np.ndarray, shares: np.ndarray) -> Chart:
    x, y = (
        Axis(f"component {number}, {share:.0%} of the variance") for number, share in enumerate(shares, 1)
    )
    for column, names in _colourings(outcome).items():
        if len(names.categories) <= len(SERIES):
            marks = []
            for code, (name, colour) in enumerate(zip(names.categories, SERIES, strict=False)):
                rows = names.codes == code
                marks.append(
                    Points(scores[rows, 0], scores[rows, 1], outcome.ids[rows], colour=colour, name=name)
                )
            return Chart(f"Scores, by {column}", x, y, marks, height=280)
    return Chart("Scores", x, y, _points(outcome, scores[:, 0], scores[:, 1], outcome.accepted), height=280)


def _colourings(outcome: Outcome) -> Mapping[str, pd.Categorical]:
    references = outcome.references
    found = {}
    if has_choice(outcome):
        found["class"] = pd.Categorical.from_codes(references.labels, references.classes)
    if references.subsets is not None:
        found |= {column: names.array for column, names in references.subsets.items()}
    return found
