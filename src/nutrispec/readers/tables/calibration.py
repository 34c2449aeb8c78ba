"""White references and dark scans that were saved with the samples: as rows, columns, sheets or files."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from nutrispec.nutrition import recognise
from nutrispec.readers.scans import Scans
from nutrispec.readers.tables.cells import number

_COUNTS_FROM = 200  # no absorbance or percentage reaches it
_FLAT_SPAN = 0.03  # in absorbance or reflectance; a food's spectrum spans 0.1 or more
_FLAT_BESIDE_OTHERS = 0.2  # of the span of the other spectra, which may be derivatives
_FLAT_PERCENT = 0.05  # of its own level: a white tile, in percent
_NOISE = 0.7  # steps over spread: 1.4 for pure noise, and under 0.3 for a spectrum
_FEWEST_FOR_NOISE = 20  # bands; the readings of a few LEDs differ as much as noise does

_SHADE = r"(?:white|dark|black|wei(?:ss|ß)|dunkel|blanc)"
_REFERENCE = r"(?:ref|reference|referenz)"
_PLAIN = re.compile(  # no food is called so
    rf"\b(?:{_SHADE} ?(?:{_REFERENCE}|panel|tile|scan|spectrum|measurement|current|frame)"
    rf"|{_REFERENCE} ?(?:panel|tile)|spectralon)\b|^(?:background|reference (?=scan))(?: ?(?:scan|spectrum|\d+))*$"
)
_DOUBTFUL = re.compile(  # chocolate is white or dark too, and a sample may be a reference
    rf"(?:{_SHADE}|{_REFERENCE}|background|wr|bg|bkg|blank|baseline|teflon|ptfe|ceramic)"
    rf"(?: ?(?:{_SHADE}|{_REFERENCE}|standard|std|cal|calibration|panel|tile|target|noise|abgleich|strom|scan|spectrum"
    r"|signal|counts|intensity|raw|before|after|start|end|avg|mean|ms))*"
)
# Any such name holds one of these, which is far quicker to look for.
_HINTS = (
    "white",
    "dark",
    "bla",
    "wei",
    "dunkel",
    "ref",
    "spectralon",
    "ptfe",
    "back",
    "base",
    "wr",
    "bg",
    "bkg",
    "teflon",
    "ceramic",
)
_KIND_COLUMN = re.compile(
    r"((scan|sample|spectrum|measurement|record)[ _]?)?(type|kind|mode|role|name)", re.IGNORECASE
)


def calibration_rows(scans: Scans, names: Sequence[str] | None = None) -> dict[int, str]:
    """The rows that are no samples, each with its name. The names are the ids, unless others are given.

    A name such as `white reference` settles it. One such as `dark` does so only for a scan with no lab value
    whose spectrum is no food's.
    """
    columns = [
        names or scans.ids or (),
        *(cells for name, cells in scans.table.items() if _KIND_COLUMN.fullmatch(name)),
    ]
    plain: dict[int, str] = {}
    doubtful: dict[int, str] = {}
    for cells in filter(_has_hint, columns):
        for row, cell in enumerate(cells):
            if _PLAIN.search(_words(cell)):
                plain[row] = cell
            elif _is_doubtful(cell):
                doubtful[row] = cell
    if not doubtful:
        return plain
    spans = np.delete(np.ptp(scans.y, axis=1), [*plain, *doubtful])
    spans = spans[np.isfinite(spans)]
    flat = _FLAT_BESIDE_OTHERS * float(np.median(spans)) if len(spans) else _FLAT_SPAN
    lab = [cells for name, cells in scans.table.items() if name in scans.lab_columns or recognise(name)]
    return plain | {
        row: name
        for row, name in doubtful.items()
        if not any(number(cells[row]) > 0 for cells in lab) and _is_no_food(scans.y[row], flat, name)
    }


def names_calibration(name: str) -> bool:
    return bool(_PLAIN.search(_words(name))) or _is_doubtful(name)


def _has_hint(cells: Sequence[str]) -> bool:
    text = "\n".join(cells).lower()
    return any(hint in text for hint in _HINTS)


def _words(name: str) -> str:
    """`day1/WhiteRef_03` as `white ref 03`."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.rpartition("/")[2])
    return " ".join(re.findall(r"[^\W\d_]+|\d+", name.lower()))


def _is_doubtful(name: str) -> bool:
    """Such as `dark`, `White 2` or `S1_dark`, but not `dark rye`."""
    bare = re.sub(r"\(.*\)|\[.*\]", "", name)
    words = re.sub(r"\d+", "", _words(bare))
    unlabelled = re.sub(r"\d+", "", _words(re.sub(r"^[^\W\d_]+\d+[-_ ]", "", bare)))
    return any(_DOUBTFUL.fullmatch(" ".join(text.split())) for text in (words, unlabelled))


def _is_no_food(y: np.ndarray, flat: float, name: str) -> bool:
    """Flat, mere noise, or raw counts, in which a lamp's spectrum looks like any other."""
    y = y[np.isfinite(y)]
    if not len(y):
        return True
    if np.ptp(y) <= flat or (y.min() > 50 and np.ptp(y) < _FLAT_PERCENT * y.max()):
        return True
    if len(y) >= _FEWEST_FOR_NOISE and np.diff(y).std() > _NOISE * y.std():
        return True
    is_numbered_reference = re.fullmatch(rf"{_REFERENCE} \d+", _words(name))  # as labs name analysed samples
    return bool(y.max() > _COUNTS_FROM and not is_numbered_reference)
