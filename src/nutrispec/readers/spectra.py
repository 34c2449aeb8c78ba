"""Spectra from files, folders and data frames: all at once to train, or block by block to predict."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from nutrispec import limits
from nutrispec.errors import InputError, listing
from nutrispec.progress import note, track
from nutrispec.readers.conversion import Converter, merge
from nutrispec.readers.folders import folder_files
from nutrispec.readers.formats import read_file, with_part
from nutrispec.readers.memory import remembering
from nutrispec.readers.options import NO_OPTIONS, ReadOptions, Wavelengths
from nutrispec.readers.scans import NotSpectra, Scans, stack
from nutrispec.readers.tables import block_rows, calibration_rows, frames, lab_sheet, without
from nutrispec.samples import Spectra, per_row

Sources: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | pd.DataFrame

_FRAME = "The data frame"
# Beside `Dark` and `Reference`, such a heading names no sample: every file has it.
_ROLE = re.compile(r"(sample|raw|target|scope|signal|intensity|counts)\D*", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class _File:
    path: Path
    name: str  # its stem, with the folder if another file has that stem
    in_folder: bool


def read_spectra(
    sources: Sources,
    *,
    signal: str | None = None,
    x_unit: str | None = None,
    wavelengths: Wavelengths | None = None,
    references: str | os.PathLike[str] | pd.DataFrame | None = None,
) -> Spectra:
    """Read files, folders or a data frame as one set of spectra, in nm, on one grid.

    `signal`, `x_unit` and `wavelengths` say what a file leaves unsaid. `references` is a table of lab values, joined by
    sample id or file name.
    """
    converter = Converter.from_options(signal, x_unit)
    parts: list[Scans] = []
    files: list[str] = []
    for path, scans in remembering(_all_scans(sources, ReadOptions(signal, x_unit, wavelengths), references)):
        parts.append(scans)
        files += [path if len(scans) == 1 else ""] * len(scans)
        if len(files) > limits.MAX_TRAINING_ROWS:
            raise InputError(
                f"With {scans.source}, there are over {limits.MAX_TRAINING_ROWS:,} spectra, the limit for one "
                "set. Use a part of them. `predict` takes any number."
            )
    if not parts:
        raise _no_samples()
    spectra = merge([converter.spectra(batch) for batch in _batches(parts)])
    return spectra if references is None else _with_references(spectra, files, references)


def stream_spectra(sources: Sources, options: ReadOptions = NO_OPTIONS) -> Generator[Spectra, None, None]:
    """Blocks of a few thousand spectra at most, in input order, each on its own grid.

    Among several files, one that cannot be read gives one row with a problem.
    """
    return remembering(_blocks(sources, options))


def _blocks(sources: Sources, options: ReadOptions) -> Generator[Spectra, None, None]:
    converter = Converter.from_options(options.signal, options.x_unit)
    if isinstance(sources, pd.DataFrame):
        yield from map(converter.spectra, _frame_scans(sources, options))
        return
    yield from map(
        converter.spectra, _batches(_scans_or_problems(_files(sources, options), options, converter))
    )


def _files(sources: Sources, options: ReadOptions, references: object = None) -> list[_File]:
    paths = [Path(sources)] if isinstance(sources, str | os.PathLike) else list(map(Path, sources))
    found: list[tuple[Path, bool]] = []
    for path in paths:
        if path.is_dir():
            found += [(file, True) for file in folder_files(path)]
        elif with_part(path)[0].exists():
            found.append((path, False))
        else:
            raise InputError(f"There is no file or folder {path}.")
    for given in (references, options.wavelengths):  # either may lie in the folder of scans
        if isinstance(given, str | os.PathLike) and (beside := _existing_file(given)):
            found = [
                (path, listed)
                for path, listed in found
                if not (listed and path.name == beside.name and path.samefile(beside))
            ]
    if not found:
        raise InputError("No files of spectra were given.")
    stems = [path.stem if listed or path.exists() else path.name for path, listed in found]
    folders: dict[str, set[str]] = defaultdict(set)
    for stem, (path, _) in zip(stems, found, strict=True):
        folders[stem].add(os.path.dirname(path))  # noqa: PTH120
    return [
        _File(path, stem if len(folders[stem]) == 1 else _with_folder(path, folders[stem]), listed)
        for stem, (path, listed) in zip(stems, found, strict=True)
    ]


def _existing_file(name: str | os.PathLike[str]) -> Path | None:
    with suppress(OSError):  # a list of wavelengths is too long for a name
        path = with_part(Path(name))[0]
        return path if path.exists() else None
    return None


def _with_folder(path: Path, folders: set[str]) -> str:
    """`apple/scan1` and `pear/scan1` are not one sample."""
    shared = os.path.commonpath([Path(folder).absolute() for folder in folders])
    return path.absolute().relative_to(shared).with_suffix("").as_posix()


def _with_ids(blocks: Iterable[Scans], name: str, several: bool) -> Iterator[Scans]:
    """Give every row an id: a lone scan has its file's name, and other unnamed rows their number."""
    blocks = iter(blocks)
    ahead = list(islice(blocks, 2))
    lone = bool(name) and len(ahead) == 1 and len(ahead[0]) == 1
    prefix = f"{name}:" if several else ""
    done = 0
    for scans in chain(ahead, blocks):
        if scans.ids is None or not all(scans.ids):
            unnamed = prefix or ("row " if scans.ids else "")
            scans.ids = [
                given or (name if lone else f"{unnamed}{row}")
                for row, given in enumerate(scans.ids or [""] * len(scans), done + 1)
            ]
        done += len(scans)
        yield scans


def named(blocks: Iterable[Scans], name: str, several: bool) -> Iterator[Scans]:
    """The samples of a file, each with an id, and without white references and dark scans.

    A lone file that holds nothing else was asked for as it is, and is kept.
    """
    for count, scans in enumerate(_with_ids(blocks, name, several)):
        left_out = calibration_rows(scans)
        if not left_out or (len(left_out) == len(scans) and not several and not count):
            yield scans
            continue
        names = listing(dict.fromkeys(left_out.values()))
        note(f"{scans.source}: left out {names}, as a white reference or a dark scan is no sample.")
        if samples := without(scans, left_out):
            if name and samples.ids and len(samples) == 1 and _ROLE.fullmatch(samples.ids[0]):
                samples.ids = [name]
            yield samples


def _frame_scans(frame: pd.DataFrame, options: ReadOptions) -> Iterator[Scans]:
    size = block_rows(max(frame.shape[1], 1))
    starts = range(0, len(frame), size)
    pieces = (frame.iloc[start : start + size] if len(starts) > 1 else frame for start in starts)
    return named(frames.read_frames(pieces, _FRAME, options), "", False)


def _all_scans(
    sources: Sources, options: ReadOptions, references: object
) -> Generator[tuple[str, Scans], None, None]:
    if isinstance(sources, pd.DataFrame):
        yield from (("", scans) for scans in _frame_scans(sources, options))
        return
    files = _files(sources, options, references)
    skipped: dict[Path, NotSpectra] = {}
    for file in track(files, "Reading") if len(files) > 1 else files:
        try:
            for scans in named(read_file(file.path, options), file.name, len(files) > 1):
                yield str(file.path), scans
        except NotSpectra as refusal:
            skipped[file.path] = refusal
            if not file.in_folder or len(skipped) == len(files):
                raise
    if skipped:
        note(f"Skipped {len(skipped)} files that hold no spectra: {listing(skipped)}.")


def _scans_or_problems(files: list[_File], options: ReadOptions, converter: Converter) -> Iterator[Scans]:
    """An unreadable file becomes a row of NaN on a neighbour's axis."""
    failures: list[tuple[_File, InputError]] = []
    scans = None
    for file in files:
        try:
            for block in named(read_file(file.path, options, streaming=True), file.name, len(files) > 1):
                converter.axis_of(block)
                scans = block
                yield from _stand_ins(failures, scans)
                yield scans
        except InputError as error:
            if len(files) == 1:
                raise
            failures.append((file, error))
    if scans is None and not failures:
        raise _no_samples()
    if scans is None:
        raise InputError(f"None of the {len(files)} files can be read. {failures[0][1]}")
    yield from _stand_ins(failures, scans)


def _no_samples() -> InputError:
    return InputError("The files hold only white references and dark scans. Give the scans of samples.")


def _stand_ins(failures: list[tuple[_File, InputError]], like: Scans) -> Iterator[Scans]:
    while failures:
        file, error = failures.pop(0)
        nothing = np.full((1, len(like.x)), np.nan)
        yield Scans(
            str(file.path), like.x, nothing, like.x_unit, like.signal, [file.name], problems=[str(error)]
        )


def _batches(parts: Iterable[Scans]) -> Iterator[Scans]:
    """Neighbours of one kind, stacked up to the size of a block."""
    batch: list[Scans] = []
    kind = None
    rows = 0
    for part in parts:
        # Messages name a block's first file, which must not be a stand-in.
        own = part.kind, all(part.problems)
        if batch and (own != kind or rows + len(part) > block_rows(len(part.x) + 1)):
            yield stack(batch)
            batch = []
            rows = 0
        batch.append(part)
        kind = own
        rows += len(part)
    if batch:
        yield stack(batch)


def _with_references(spectra: Spectra, files: list[str], references: object) -> Spectra:
    lab, source = lab_sheet.read_given(references)
    table, ids = lab_sheet.join(spectra.table.to_dict("list"), spectra.ids.tolist(), files, lab, source)
    return replace(spectra, ids=per_row(ids), table=pd.DataFrame(table, dtype=object))
