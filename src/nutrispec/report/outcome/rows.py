"""The rows to look at, by id: the worst errors, and those that were rejected or widened."""

import numpy as np
import pandas as pd

from nutrispec.model import Outcome
from nutrispec.report.outcome.text import counted, has_choice, percent, shown, span
from nutrispec.report.page import Bullets, Item, Section
from nutrispec.trust import Widened

_WORST = 10  # rows, shared among the targets
_FEWEST_WORST = 5  # of each target
_OPEN_IDS = 30  # named without a click
_MOST_IDS = 1000  # for one cause; the tables of predictions have them all
_MOST_CAUSES = 10


def widened(outcome: Outcome) -> np.ndarray:
    codes = outcome.assessment.widened
    return outcome.accepted & (False if codes is None else codes != Widened.NO)


def worst_section(outcome: Outcome) -> Section:
    names = outcome.references.panel.names
    count = max(_FEWEST_WORST, _WORST // max(len(names), 1))
    items: list[Item] = []
    for i, name in enumerate(names):
        if len(table := _worst_values(outcome, i, count)):
            items += [Bullets([(name, "")], plain=True), table]
    if items:
        items.insert(0, "The worst row of each id. Check its lab value first, then its measurement.")
    if has_choice(outcome):
        table = _worst_labels(outcome)
        items += (
            ["The wrong labels with the most confidence:", table] if len(table) else ["No label is wrong."]
        )
    return Section("Worst errors", items)


def _worst(outcome: Outcome, badness: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    """Of these rows the worst, and one for each id."""
    ranked = np.flatnonzero(rows)[np.argsort(-badness[rows], kind="stable")]
    return ranked[~pd.Index(outcome.ids[ranked]).duplicated()][:count]


def _worst_values(outcome: Outcome, i: int, count: int) -> pd.DataFrame:
    worst = outcome[_worst(outcome, np.abs(outcome.errors[:, i]), outcome.scored[:, i], count)]
    found = worst.assessment
    states = [~worst.accepted, ~worst.given[:, i], widened(worst)]
    columns = {
        "id": worst.ids,
        "lab": worst.references.values[:, i],
        "predicted": found.value[:, i],
        "error": worst.errors[:, i],
        "outcome": np.select(states, ["rejected", "withheld", "widened"], "ordinary"),
        "interval": list(map(span, found.low[:, i], found.high[:, i])),
    }
    return _with_subsets(pd.DataFrame(columns), worst)


def _worst_labels(outcome: Outcome) -> pd.DataFrame:
    wrong = outcome.scored_labels & (outcome.predicted_labels != outcome.references.labels)
    worst = outcome[_worst(outcome, outcome.confidence, wrong, _WORST)]
    classes = np.array(outcome.references.classes, dtype=object)
    columns = {
        "id": worst.ids,
        "true": classes[worst.references.labels],
        "predicted": classes[worst.predicted_labels],
        "confidence": worst.confidence,
        "outcome": np.where(worst.accepted, "accepted", "rejected"),
    }
    return shown(pd.DataFrame(columns))


def _with_subsets(table: pd.DataFrame, outcome: Outcome) -> pd.DataFrame:
    if (subsets := outcome.references.subsets) is None:
        return table
    return pd.concat([table, subsets.reset_index(drop=True).astype(object)], axis=1)


def verdict_section(outcome: Outcome, predictions: pd.DataFrame) -> Section:
    """`predictions` are those rows as `Model.table` gives them."""
    accepted = outcome.accepted
    wider = widened(outcome)
    counts = {"ordinary": accepted & ~wider, "accepted with wider intervals": wider, "rejected": ~accepted}
    if "widened" not in predictions:
        counts = {"accepted": accepted, "rejected": ~accepted}
    parts = [f"{rows.sum():,} {name} ({percent(rows.mean())})" for name, rows in counts.items()]
    items: list[Item] = [f"Of {counted(len(accepted), 'row')}: {', '.join(parts)}."]
    reasons = predictions.reason.to_numpy()
    items += _by_cause("Rejected", outcome.ids[~accepted], reasons[~accepted])
    partly = accepted & (reasons != "")
    items += _by_cause("Accepted", outcome.ids[partly], reasons[partly])
    if wider.any():
        items += _by_cause("Widened", outcome.ids[wider], predictions.widened.to_numpy()[wider])
    return Section("Rejected and widened rows", items)


def _by_cause(state: str, ids: np.ndarray, causes: np.ndarray) -> list[Item]:
    """The ids under each cause, commonest first. Long lists are folded."""
    commonest = pd.Series(causes, dtype=object).value_counts()
    items: list[Item] = []
    for cause, count in commonest[:_MOST_CAUSES].items():
        names = pd.unique(ids[causes == cause]).tolist()
        lead = f"{state}, {counted(count, 'row')}: {cause.rstrip('.')}."
        if len(names) <= _OPEN_IDS:
            items.append(Bullets([(lead, ", ".join(names))], plain=True))
        else:
            more = f", and {len(names) - _MOST_IDS:,} more" * (len(names) > _MOST_IDS)
            items.append(Section(lead, [", ".join(names[:_MOST_IDS]) + more]))
    if len(commonest) > _MOST_CAUSES:
        rest = ~pd.Series(causes).isin(commonest.index[:_MOST_CAUSES]).to_numpy()
        table = pd.DataFrame({"id": ids[rest], "reason": causes[rest]})
        items.append(Section(f"{state}, {counted(len(table), 'row')}: for other reasons.", [table]))
    return items
