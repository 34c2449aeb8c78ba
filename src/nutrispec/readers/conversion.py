"""From a file's own units to nanometres and fractions, and from several grids to one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from nutrispec.errors import InputError
from nutrispec.progress import note
from nutrispec.readers.scans import Scans, stack_columns
from nutrispec.readers.units import RATIOS, plain_unit, signal_option, to_nanometres, unit_option
from nutrispec.samples import Spectra, per_row
from nutrispec.wording import option


@dataclass
class Converter:
    """Applies what the user stated to one block after another, and tells of each choice once."""

    signal: str
    x_unit: str
    _told: set[str] = field(default_factory=set)
    _last: tuple[object, np.ndarray] = (None, np.empty(0))

    @classmethod
    def from_options(cls, signal: str | None, x_unit: str | None) -> Converter:
        return cls(signal_option(signal), unit_option(x_unit))

    def _tell(self, scans: Scans, message: str) -> None:
        if message not in self._told:
            self._told.add(message)
            note(f"{scans.source}: {message}")

    def unit_of(self, scans: Scans) -> str:
        """The file's own unit, else the user's, else the only one that fits; "" if there is none."""
        if scans.x_unit and self.x_unit not in ("", scans.x_unit):
            self._tell(
                scans, f"the file states {scans.x_unit}, so {option('x_unit', self.x_unit)} is not applied."
            )
        if stated := scans.x_unit or self.x_unit:
            return stated
        unit = plain_unit(scans.x)
        if unit not in ("", "nm"):
            self._tell(
                scans,
                f"the axis has no unit, and its range fits only {unit}; {option('x_unit')} states another.",
            )
        return unit

    def signal_of(self, scans: Scans) -> str:
        """What the numbers are, with "%" for percent. The user's word fills in where the file has none."""
        own = scans.signal.rstrip("%")
        asked = self.signal.rstrip("%")
        signal = scans.signal
        if asked not in ("unknown", own) and not _convertible(own, asked):
            if own != "unknown":
                self._tell(
                    scans, f"the file states {own}, but is taken as {asked}, as {option('signal')} says."
                )
            signal = self.signal
        elif self.signal == f"{own}%":
            signal = self.signal
        if signal in RATIOS and np.count_nonzero(scans.y > 2) > scans.y.size / 2:
            self._tell(scans, f"most values are over 2, so the {signal} is taken as percent.")
            return f"{signal}%"
        return signal

    def axis_of(self, scans: Scans) -> np.ndarray:
        """Wavelengths in nm, in the file's order."""
        if self._last[0] != scans.kind:
            if not (unit := self.unit_of(scans)):
                raise InputError(ambiguous_axis(scans))
            self._last = scans.kind, to_nanometres(scans.x, unit, scans.source)
        return self._last[1]

    def spectra(self, scans: Scans) -> Spectra:
        axis = self.axis_of(scans)
        order = np.argsort(axis)
        values = scans.y if (np.diff(order) == 1).all() else np.take(scans.y, order, axis=1)
        signal = self.signal_of(scans)
        problems = per_row(scans.problems)
        problems[~np.isfinite(values).all(axis=1) & (problems == "")] = (
            "the spectrum has missing or infinite values"
        )
        spectra = Spectra(
            values=values / 100 if signal.endswith("%") else np.asarray(values, dtype=float),
            axis=axis[order],
            signal=signal.rstrip("%"),
            ids=per_row(scans.ids),
            places=per_row(scans.places),
            problems=problems,
            table=pd.DataFrame(scans.table, index=pd.RangeIndex(len(scans)), dtype=object),
        )
        asked = self.signal.rstrip("%")
        if asked not in ("unknown", spectra.signal):
            self._tell(scans, f"the file states {spectra.signal}; converted to {asked}.")
        return spectra.as_signal(asked)


def ambiguous_axis(scans: Scans) -> str:
    return (
        f"{scans.source}: the axis runs from {scans.x[0]:g} to {scans.x[-1]:g} and has no unit. "
        f"State it with {option('x_unit')}: nm, um or cm-1."
    )


def _convertible(one: str, other: str) -> bool:
    return "absorbance" in (one, other) and (one in RATIOS or other in RATIOS)


def merge(blocks: Sequence[Spectra]) -> Spectra:
    """Blocks as one set, on one grid and of one signal kind."""
    if len(blocks) == 1:
        return blocks[0]
    axis = _common_axis(blocks)
    blocks = _of_one_kind([block.on_axis(axis) for block in blocks])
    table = stack_columns([(block.table.to_dict("list"), len(block)) for block in blocks])
    joined: dict[str, Any] = {
        name: np.concatenate([getattr(block, name) for block in blocks])
        for name in ("values", "ids", "places", "problems")
    }
    return replace(
        blocks[0], table=pd.DataFrame(table, index=pd.RangeIndex(len(joined["ids"])), dtype=object), **joined
    )


def _common_axis(blocks: Sequence[Spectra]) -> np.ndarray:
    """The grid of most scans, or a much coarser one, over the range that all of them cover."""
    grids = {block.axis.tobytes(): block for block in reversed(blocks)}
    if len(grids) == 1:
        return blocks[0].axis
    rows = dict.fromkeys(reversed(grids), 0)
    for block in blocks:
        rows[block.axis.tobytes()] += len(block)
    usual = grids[max(rows, key=rows.__getitem__)]
    coarsest = max(grids.values(), key=_step)
    model = coarsest if _step(coarsest) > 1.5 * _step(usual) else usual
    starts = max(grids.values(), key=lambda block: block.axis[0])
    ends = min(grids.values(), key=lambda block: block.axis[-1])
    slack = 0.02 * np.diff(model.axis).min(initial=_step(model))
    axis = model.axis[(model.axis >= starts.axis[0] - slack) & (model.axis <= ends.axis[-1] + slack)]
    for odd in (starts, ends, coarsest):
        lone = rows[odd.axis.tobytes()] <= 0.05 * sum(rows.values())
        inside = np.count_nonzero((usual.axis >= odd.axis[0]) & (usual.axis <= odd.axis[-1]))
        if len(axis) < 3 or (lone and (inside < 0.9 * len(usual.axis) or _step(odd) > 2.5 * _step(usual))):
            one, other = (odd, usual) if len(axis) >= 3 else (starts, ends if ends is not starts else model)
            raise InputError(
                f"{one.source} has {_span(one.axis)}, but {other.source} has {_span(other.axis)}. "
                f"Leave one out, or check that it is whole and that {option('x_unit')} is right."
            )
    note(
        f"The files have {len(grids)} different grids. All are resampled to {_span(axis)}, from {model.source}."
    )
    return axis


def _step(block: Spectra) -> float:
    return float(np.median(np.diff(block.axis))) if len(block.axis) > 1 else np.inf


def _span(axis: np.ndarray) -> str:
    return f"{len(axis)} bands over {axis[0]:g}-{axis[-1]:g} nm"


def _of_one_kind(blocks: list[Spectra]) -> list[Spectra]:
    kinds = list(dict.fromkeys(block.signal for block in blocks if block.signal != "unknown"))
    if not kinds:
        return blocks
    signal = "absorbance" if "absorbance" in kinds else kinds[0]
    if len(kinds) > 1:
        note(f"The files hold {' and '.join(kinds)}. All are converted to {signal}.")
    blocks = [block.as_signal(signal) for block in blocks]
    known = next(block for block in blocks if block.signal == signal)
    unstated = [block for block in blocks if block.signal == "unknown"]
    for block in unstated:
        if not _alike(block, known):
            raise InputError(
                f"{block.source} does not say what its values are, and they do not look like the {signal} "
                f"in {known.source}. State their kind with {option('signal')}."
            )
    if unstated:
        note(
            f"{unstated[0].source} states no signal kind; taken as {signal}, like the others; "
            f"{option('signal')} states it."
        )
    return [replace(block, signal=signal) for block in blocks]


def _alike(one: Spectra, other: Spectra) -> bool:
    """Whether the typical spectra rise and fall together, at about one size."""
    usable = [block.values[block.problems == ""] for block in (one, other)]
    if not all(map(len, usable)):
        return True
    first, second = (shape - shape.mean() for shape in (np.median(values, axis=0) for values in usable))
    sizes = np.linalg.norm(first), np.linalg.norm(second)
    return bool(first @ second >= 0.5 * sizes[0] * sizes[1] and max(sizes) <= 10 * min(sizes))
