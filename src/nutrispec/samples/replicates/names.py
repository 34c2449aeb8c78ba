"""Replicates by their ids: `S1_rep2`, `S1_2` and `S1b` are scans of `S1`, but `corn_2` is a sample."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nutrispec.samples.replicates.links import LAB_REPEATABILITY, MANY_SAMPLES, first_rows, typical_lab_gap

_USUAL_REPLICATES = 12  # more ids than this on one stem are more likely the samples of a lot or a year
_FEW_REPLICATES = 5  # the same, where the whole set has only a few stems
_ROUNDS = 3  # suffixes on one id, as in sample_cup_scan

_MARKS = (
    "replicates?|replica|repl|reps?|repeat|repack|rpt|rescan|retest|scan|meas(?:urement)?|reading|spectrum"
    "|spec|shot|take|dup(?:licate)?|copy|view|angle|pos(?:ition)?|spot|side|photo|img|image|wdh|messung"
)
_VIEWS = "top|bottom|front|back|left|right|overhead"
_WORD_START = r"(?:(?<=\d)|[\W_]+)"
_EXTENSION = re.compile(r"\.(?:csv|txt|tsv|spc|spa|sp|j?dx|asd|sed|sig|jpe?g|png|tiff?|webp|heic|bmp)$")
_MARK = re.compile(
    rf"^(?:{_MARKS})[\W_]*\d{{1,2}}[\W_]+(?=.*\d)"
    rf"|{_WORD_START}(?:{_MARKS}|{_VIEWS})(?:[\W_]*\d+|[\W_]+[a-z])?\)?(?=[\W_]|$)"
)
_COUNTER = re.compile(rf"(.*?[^\W_]\)?)(?:[\W_]+(\d+)|{_WORD_START}(?:[rmv](\d+)|([a-z]|i{{2,3}}|iv)))[)\]]?")
_DIGIT = re.compile(r"\d")


@dataclass(frozen=True)
class _Families:
    """The sets of ids that one way of naming would join."""

    count: int
    size: float  # ids in a family, at the median
    lab_gap: float  # between the ids of a family, at the median; NaN where unknown
    restart: bool  # their counters mostly start anew

    @property
    def small(self) -> bool:
        return self.size <= (_USUAL_REPLICATES if self.count >= MANY_SAMPLES else _FEW_REPLICATES)

    @property
    def one_lab_value_each(self) -> bool:
        return self.lab_gap == 0 and self.count >= MANY_SAMPLES


def by_name(ids: np.ndarray, lab: np.ndarray) -> np.ndarray:
    """Codes for ids that differ only in a replicate's mark or counter. `lab` is standardised."""
    names = pd.Series([_EXTENSION.sub("", name.casefold()) for name in ids], dtype=object)
    unmarked = pd.Series([_MARK.sub("", name) for name in names], dtype=object)
    numbered = unmarked.str.contains(_DIGIT)
    names = _shortened(names, unmarked.where(numbered, names), lab, _marked_number)
    names = _shortened(names, unmarked.where(~numbered, names), lab, _marked_word)
    for _ in range(_ROUNDS):
        stems, first = _without_counters(names)
        numbered = stems.str.contains(_DIGIT)
        shorter = _shortened(names, stems.where(numbered, names), lab, _counted_number, first)
        shorter = _shortened(shorter, stems.where(~numbered, shorter), lab, _counted_word, first)
        if shorter.equals(names):
            break
        names = shorter
    return pd.factorize(names)[0]


def _marked_number(families: _Families) -> bool:
    """`S1_rep2` and `apple7_side_2`, but not `lot1_scan_57`."""
    agree = families.lab_gap <= LAB_REPEATABILITY
    unopposed = np.isnan(families.lab_gap) and families.count >= MANY_SAMPLES
    return families.small or agree or unopposed


def _marked_word(families: _Families) -> bool:
    """`brie_rep2`, but not `corn_scan_57`."""
    return (families.small and not families.lab_gap > LAB_REPEATABILITY) or families.one_lab_value_each


def _counted_number(families: _Families) -> bool:
    """`S1_2` and `S1b`, but not `2024_57`, nor `lot1_2` with a lab value of its own."""
    usual = families.small and families.restart and not families.lab_gap > LAB_REPEATABILITY
    return usual or families.one_lab_value_each


def _counted_word(families: _Families) -> bool:
    """`brie_2` only where it has the lab values of `brie_1`."""
    return families.small and families.one_lab_value_each


def _without_counters(names: pd.Series) -> tuple[pd.Series, np.ndarray]:
    """Each name's stem, and whether its counter is a first one: none, 0, 1, a or i."""
    matches = [_COUNTER.fullmatch(name) for name in names]
    stems = [match[1] if match else name for match, name in zip(matches, names, strict=True)]
    counters = [(match[2] or match[3] or match[4]).lstrip("0") if match else "" for match in matches]
    return pd.Series(stems, dtype=object), np.isin(counters, ["", "1", "a", "i"])


def _shortened(
    names: pd.Series,
    stems: pd.Series,
    lab: np.ndarray,
    are_replicates: Callable[[_Families], bool],
    first: np.ndarray | None = None,
) -> pd.Series:
    """The stems, if the families that they make are replicates; otherwise the names."""
    if stems.equals(names):
        return names
    rows = np.flatnonzero(~names.duplicated())
    family = pd.factorize(stems.iloc[rows])[0]
    sizes = np.bincount(family)
    several = sizes > 1
    if not several.any():
        return names
    leaders = rows[first_rows(family)]
    later = leaders != rows
    families = _Families(
        count=int(several.sum()),
        size=float(np.median(sizes[family][several[family]])),
        lab_gap=typical_lab_gap(lab, rows[later], leaders[later]),
        restart=first is None or (np.bincount(family, first[rows])[several] > 0).mean() > 0.5,
    )
    return stems if are_replicates(families) else names
