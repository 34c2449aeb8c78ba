"""What column names mean: which are bands, and which names the sample."""

from __future__ import annotations

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nutrispec.errors import InputError, listing
from nutrispec.readers.memory import remembered
from nutrispec.readers.scans import Columns, check_points
from nutrispec.readers.tables.cells import number, trimmed
from nutrispec.readers.units import signal_in, unit_in

_BAND = re.compile(
    r"(?P<before>(?:[^\W\d]\w{0,30}?_|cm-1\s*|\D{0,40}?))"
    r"(?P<x>(?:[1-9]\d?[., ](?=\d{3}[.,]\d)|[1-9]\d? (?=\d{3}))?\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)"
    r"(?P<after>(?:cm[-._]1|1/cm|\D){0,30})"
)
_SCIO_BAND = re.compile(r"(?P<before>[a-z_]+)(?P<index>\d+)\s*\+\s*(?P<x>\d+(?:\.\d+)?)")
# MATLAB and R's janitor write 850.5 as `x850_5`.
_DECIMAL_NAME = re.compile(
    r"(?P<before>[a-z_]{1,12})(?P<whole>\d+)(?:[_p](?P<decimals>\d+))?(?P<after>\D.*)?"
)
LOWEST_NM = 150
_YEARS = range(1950, 2051)
_AXIS_NAME = re.compile(
    r"wave|wvl|lambda|λ|wellen|longueur|longitud|^\W*(?:x|wl|bands?)\W*$|x.axis", re.IGNORECASE
)
_OTHER_AXIS = re.compile(r"\b(time|min|minutes|seconds|m/z|raman|ppm|hz|ev|pixels?)\b", re.IGNORECASE)
_ID_NAMES = [  # best first; matched against the lower-case letters and digits of a name
    r"(sample|specimen|proben?|muestra|echantillon|amostra|campione)(id|identifier|code)|idsample",
    r"(sample|specimen|proben?|muestra|echantillon|amostra|campione)s?(name|no|nr|num|number|nummer|ref)?",
    r"ids?|identifier|lab(id|no|nr|number|code)",
    r"names?|code",
    r"(scan|spectrum|spectra)?file(name)?s?|path",
]
_ID_PATTERNS = list(map(re.compile, _ID_NAMES))
_SCAN_NAMES = r"(scan|spectrum|measurement)(id|name|no|nr|number)?|unnamed0|index|no|nr"
_NOT_A_SAMPLE = (
    r"device|instrument|serial|user|operator|fold|split|set|batch|lot|class|group|acid|lipid|solid"
)


@dataclass(frozen=True)
class Bands:
    positions: list[int]
    x: np.ndarray
    x_unit: str
    signal: str
    unused: list[int]  # other blocks of bands, such as SCiO's raw counts
    strays: list[str]  # names that are numbers, but no part of the axis


def is_axis(x: np.ndarray, unit: str = "") -> bool:
    """Whether these numbers could be wavelengths or wavenumbers, rather than indices, years or readings."""
    if len(x) < (2 if unit else 3) or not np.isfinite(x).all():
        return False
    steps = np.diff(x)
    ordered = int(max((steps > 0).sum(), (steps < 0).sum()))
    if unit:
        return bool(x.min() > 0) and _is_grid(x, ordered)
    if x.min() >= LOWEST_NM:
        years = x.min() >= _YEARS[0] and x.max() <= _YEARS[-1] and np.median(np.abs(steps)) == 1
        return bool(x.max() <= 60_000 and not (years and len(x) < 30) and _is_grid(x, ordered))
    return bool(x.min() > 0.15 and x.max() < 30 and ordered == len(steps) and is_even(x) and (x % 1).any())


def _is_grid(x: np.ndarray, ordered: int) -> bool:
    """In order but for a few breaks, as after sorting by name; or shuffled, but evenly spaced."""
    return ordered >= 0.9 * (len(x) - 1) - (len(x) > 4) or is_even(np.sort(x))


def is_even(x: np.ndarray) -> bool:
    steps = np.abs(np.diff(x))
    return bool(steps.min() > 0 and np.median(np.abs(np.diff(steps))) <= 0.02 * np.median(steps))


def find_bands(header: Sequence[str], source: str, x_unit: str = "") -> Bands | None:
    """The columns named for points of an axis: `850`, `850 nm`, `X850`, `spectrum_0 + 740`."""
    families = _families(header, x_unit)
    found: dict[str, tuple[list[int], list[int]]] = {}
    for label, members in families.items():
        kept = _without_strays(members)
        unit = unit_in(label) or (x_unit if len(kept) > 2 and not label.strip("x_ ") else "")
        if is_axis(np.array([members[at] for at in kept]), unit):
            found[label] = kept, sorted(members.keys() - kept)
    if not found:
        return None
    ranks = {
        label: _rank(label, len(kept), max(len(k) for k, _ in found.values()))
        for label, (kept, _) in found.items()
    }
    best, *rivals = (label for label in found if ranks[label] == min(ranks.values()))
    if rivals:
        firsts = listing(f"'{trimmed(header[found[label][0][0]])}'" for label in (best, *rivals))
        raise InputError(f"{source} has several blocks of bands, starting at {firsts}. Keep one in the file.")
    positions, strays = found.pop(best)
    check_points(source, len(positions))
    x = np.array([families[best][at] for at in positions])
    _check_no_typo(header, positions, x, source)
    _check_no_renamed_double(header, positions, x, source)
    is_scio = best.startswith("spectrum") and any(label.startswith("wr_raw") for label in found)
    return Bands(
        positions=positions,
        x=x,
        x_unit=unit_in(best),
        signal="reflectance" if is_scio else signal_in(best),
        unused=[at for kept, _ in found.values() if len(kept) >= len(positions) / 2 for at in kept],
        strays=[trimmed(header[at]) for at in strays],
    )


def axis_points(labels: Sequence[str], unit: str) -> np.ndarray:
    """A column of wavelengths as numbers, with NaN for text. `1,002` after `998` is a thousand and two."""
    x = np.array([number(label) for label in labels])
    for label, members in _families(labels, unit).items():
        if not label:
            x[list(members)] = list(members.values())
    return x


def _families(header: Sequence[str], x_unit: str = "") -> dict[str, dict[int, float]]:
    """The number in each name, by position, under the words around it."""
    families: dict[str, dict[int, float]] = defaultdict(dict)
    indices: dict[str, dict[int, float]] = defaultdict(dict)
    grouped: dict[str, list[int]] = defaultdict(list)
    names = [
        unicodedata.normalize("NFKC", trimmed(cell)[:100]).casefold().replace("\u2212", "-")
        for cell in header
    ]
    for at, name in enumerate(_with_decimal_points(names)):
        if match := _SCIO_BAND.fullmatch(name):
            families[match["before"]][at] = float(match["x"])
            indices[match["before"]][at] = float(match["index"])
        elif (match := _BAND.fullmatch(name)) and match["before"] != "-":
            label = f"{match['before'].strip()} {match['after'].strip()}".strip()
            families[label][at] = number(match["x"], "." if re.search(r",.*\.", match["x"]) else ",")
            if re.fullmatch(r"[1-9]\d?[.,]\d{3}", match["x"]):
                grouped[label].append(at)
    for label, positions in grouped.items():  # `998, 1,000` are both nm
        plain = [families[label][at] for at in families[label].keys() - positions]
        if (unit_in(label) or x_unit) in ("nm", "cm-1") or min(plain, default=0) >= LOWEST_NM:
            families[label] |= {at: round(families[label][at] * 1000) for at in positions}
    for label, index in indices.items():
        if len(set(families[label].values())) == 1:  # `spectrum_3 + 740` is 743 nm
            families[label] = {at: start + index.get(at, 0) for at, start in families[label].items()}
    if "nm" in families and min(families.get("", {0: 0}).values()) >= LOWEST_NM:  # `850 nm, 852, 854`
        families["nm"] = dict(sorted((families.pop("") | families["nm"]).items()))
    return families


def _with_decimal_points(names: list[str]) -> list[str]:
    """`x850_5` as `x850.5`. In `m5_850` or `scan100_850`, the first number is no wavelength and never changes."""
    matches = {at: match for at, name in enumerate(names) if (match := _DECIMAL_NAME.fullmatch(name))}
    split = {at: match for at, match in matches.items() if match["decimals"]}
    wholes = {int(match["whole"]) for match in split.values()}
    are_micrometres = all(match["before"] == "x" and int(match["whole"]) < 3 for match in split.values())
    if not split or not (are_micrometres or (min(wholes) >= LOWEST_NM and len(wholes) > 2)):
        return names
    return [
        "{before}{whole}.{decimals}{after}".format_map(split[at].groupdict("")) if at in split else name
        for at, name in enumerate(names)
    ]


def _without_strays(members: dict[int, float]) -> list[int]:
    """Leave out a number that stands among other columns, and a year at either end of the bands."""
    kept = [at for at in members if at - 1 in members or at + 1 in members] or list(members)
    if len(kept) < 6:
        return kept
    step = float(np.median(np.abs(np.diff([members[at] for at in kept]))))
    runs = np.split(kept, np.flatnonzero(np.abs(np.diff([members[at] for at in kept])) > 10 * step) + 1)
    for end in (0, -1):
        if len(runs) > 1 and len(runs[end]) <= 3 and all(_is_stray(members[at], step) for at in runs[end]):
            runs.pop(end)
    return np.concatenate(runs).tolist()


def _is_stray(value: float, step: float) -> bool:
    return value % 1 == 0 and (_YEARS[0] <= value <= _YEARS[-1] or (value < LOWEST_NM and step > 0.1))


def _check_no_typo(header: Sequence[str], positions: list[int], x: np.ndarray, source: str) -> None:
    """A column that stands just where a band is missing is that band."""
    steps = np.abs(np.diff(x))
    for at in np.flatnonzero((np.diff(positions) == 2) & (np.abs(steps - 2 * np.median(steps)) < steps / 4)):
        raise InputError(
            f"{source} has '{trimmed(header[positions[at] + 1])[:40]}' between {x[at]:g} and {x[at + 1]:g}, "
            "where a wavelength should stand. Correct it."
        )


def _check_no_renamed_double(header: Sequence[str], positions: list[int], x: np.ndarray, source: str) -> None:
    """pandas and R read `850, 850` as `850, 850.1`."""
    if np.median(np.abs(np.diff(x))) > 0.5:
        names = {trimmed(header[at]) for at in positions}
        if doubled := sorted(name for name in names if f"{name}.1" in names):
            raise InputError(
                f"{source} has the band '{doubled[0]}' twice, once as '{doubled[0]}.1'. Keep one."
            )


def _rank(label: str, count: int, most: int) -> tuple[bool, int]:
    signal = signal_in(label)
    if re.search(r"raw|dark|white|background|reference|(?<![a-z])(ref|wr|sd|std)(?![a-z])", label):
        return count < most / 2, 3
    return count < most / 2, 0 if signal == "absorbance" else 1 if signal[:5] in ("refle", "trans") else 2


def names_axis(name: str) -> bool:
    return bool(unit_in(name) or _AXIS_NAME.search(name))


def names_other_axis(name: str) -> bool:
    """Whether a heading tells of something else than a wavelength, such as time."""
    return bool(_OTHER_AXIS.search(name))


@remembered
def _plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFKD", name).casefold())


def id_columns(names: Sequence[str]) -> list[str]:
    """The columns that are named as sample ids or file names, best first."""
    return [name for pattern in _ID_PATTERNS for name in names if pattern.fullmatch(_plain(name))]


def id_column(table: Columns) -> str | None:
    """The column that names the sample. Repeated ids form groups, so a doubtful one is not taken."""
    names = [name for name, cells in table.items() if any(cells)]
    if named := id_columns(names):
        return named[0]
    if not names:
        return None
    first, cells = names[0], table[names[0]]
    if re.fullmatch(r"column \d+", first) or re.fullmatch(_SCAN_NAMES, _plain(first)) or names_axis(first):
        return first
    if re.search(_NOT_A_SAMPLE, _plain(first)):
        return None
    if re.search(r"(?i:(?<![a-z])(id|uuid)(?![a-z])|[\W_](no|nr|code)\W*$)|[a-z]I[Dd]$", first):
        return first
    words = sum(math.isnan(number(cell)) for cell in cells)
    return first if len(set(cells)) == len(cells) > 1 and words > len(cells) / 2 else None


def numbered_columns(header: Sequence[str]) -> tuple[str, list[int]]:
    """The longest family of columns like 0, 1, 2 or V1, V2, V3: the word that they share, and their positions."""
    found: list[tuple[str, list[int]]] = [("", [])]
    for label, members in _families(header).items():
        positions = [
            at
            for at in members
            if members[at] + 1 == members.get(at + 1) or members[at] - 1 == members.get(at - 1)
        ]
        if len(positions) > 2 and members[positions[0]] < LOWEST_NM and members[positions[0]] % 1 == 0:
            found.append((label, positions))
    return max(found, key=lambda family: len(family[1]))
