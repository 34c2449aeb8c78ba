"""Where a model came from: its date, the files that it learned from, and its parent."""

from __future__ import annotations

import datetime
import hashlib
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nutrispec.imaging.correction import uncorrected
from nutrispec.outputs import notebook_html
from nutrispec.parts import Part
from nutrispec.samples import Captures, Samples, Spectra
from nutrispec.storage.fingerprint import fingerprint

if TYPE_CHECKING:
    from nutrispec.model.model import Model

IDENTITY_DIGITS = 16  # of the SHA-256: short enough for a label, and 64 bits never meet by chance


@dataclass(frozen=True, repr=False)
class Provenance(Part, name="provenance"):
    """How a model was made. It holds the names of files, and never their folders.

    Attributes
    ----------
    date : str or None
        The day, such as "2026-03-14". Files of format 1 have none.
    action : str
        "trained", "transferred" or "corrected".
    files : DataFrame
        The `name` and `sha256` of each file that this step read.
    parent : str or None
        The identity of the model that was transferred or corrected.
    earlier : Provenance or None
        How that model was made.
    """

    date: str | None = None
    action: str = "trained"
    names: tuple[str, ...] = ()
    hashes: tuple[str, ...] = ()
    parent: str | None = None
    earlier: Provenance | None = None

    @classmethod
    def of(
        cls, samples: Samples | None, *given: Any, action: str = "trained", parent: Model | None = None
    ) -> Provenance:
        """Today's record of the inputs. `samples` are those read from the first of `given`."""
        entries = dict.fromkeys(_entries(samples, given))
        return cls(
            date=_today(),
            action=action,
            names=tuple(name for name, _ in entries),
            hashes=tuple(digest for _, digest in entries),
            parent=None if parent is None else parent.identity,
            earlier=None if parent is None else parent.provenance,
        )

    @property
    def files(self) -> pd.DataFrame:
        return pd.DataFrame({"name": self.names, "sha256": self.hashes})

    def __str__(self) -> str:
        origin = f" from model {self.parent}" if self.parent else ""
        return f"{self.action}{origin} on {self.date or 'an unknown date'}"

    def __repr__(self) -> str:
        return f"<Provenance: {self}; {len(self.names)} file{'s' * (len(self.names) != 1)}>"

    def _repr_html_(self) -> str:
        return notebook_html(f"{self}.".capitalize(), self.files.head(20))

    def summary(self) -> dict[str, Any]:
        """Plain values for JSON, with those of the parent under `earlier`."""
        facts: dict[str, Any] = {"action": self.action, "date": self.date, "parent": self.parent}
        facts["files"] = self.files.to_dict("records")
        return facts if self.earlier is None else facts | {"earlier": self.earlier.summary()}


def _today() -> str:
    """The day alone, so that equal trainings on one day give equal files. SOURCE_DATE_EPOCH fixes it."""
    seconds = os.environ.get("SOURCE_DATE_EPOCH", "")
    now = datetime.datetime.fromtimestamp(int(seconds), datetime.UTC) if seconds.isdigit() else None
    return (now or datetime.datetime.now()).date().isoformat()


def _entries(samples: Samples | None, given: tuple[Any, ...]) -> Iterator[tuple[str, str]]:
    """A name and a hash for each input. What is in memory, or came through a pipe, is hashed as it was read."""
    for position, source in enumerate(given):
        if isinstance(source, pd.DataFrame):
            yield "(data frame)", _frame_hash(source)
        elif isinstance(source, Samples):
            yield from _in_memory(source)
        elif files := list(_files(source, images=isinstance(samples, Captures))):
            yield from map(_file_entry, files)
        elif position == 0 and samples is not None:
            yield from _in_memory(samples)
    if isinstance(samples, Captures):
        yield from map(_file_entry, _image_files(samples))


def _files(source: Any, images: bool) -> Iterator[Path]:
    """The files that a reader takes from a path or a list of them, but for the photos in a folder."""
    from nutrispec.readers import folder_files, with_part
    from nutrispec.readers.images import manifest_in

    if isinstance(source, list | tuple | set):
        for item in source:
            yield from _files(item, images)
    elif isinstance(source, str | os.PathLike):
        if not os.path.isdir(source):  # noqa: PTH112 (never raises, even for a list of wavelengths)
            found = [with_part(Path(source))[0]]
        elif images:
            found = [manifest] if (manifest := manifest_in(Path(source))) else []
        else:
            found = folder_files(Path(source))
        for path in filter(os.path.isfile, found):
            yield from _with_companion(path)


def _with_companion(path: Path) -> list[Path]:
    """An ENVI cube is two files."""
    from nutrispec.readers.instruments import envi

    if path.suffix.lower() not in (".hdr", *envi.DATA_SUFFIXES) or not (header := envi.header_of(path)):
        return [path]
    return [header, envi.data_file(header) if header == path else path]


def _image_files(captures: Captures) -> list[Path]:
    from nutrispec.readers.images import FileCapture

    paths = dict.fromkeys(
        picture.path
        for capture in uncorrected(captures).captures
        if isinstance(capture, FileCapture)
        for picture in (capture.rgb, *capture.bands.values())
    )
    return [file for path in paths if isinstance(path, Path) for file in _with_companion(path)]


def _file_entry(path: Path) -> tuple[str, str]:
    with path.open("rb") as file:
        return path.name, hashlib.file_digest(file, "sha256").hexdigest()


def _in_memory(samples: Samples) -> Iterator[tuple[str, str]]:
    measured = [samples.axis, samples.values] if isinstance(samples, Spectra) else samples.fingerprints()
    kind = "spectra" if isinstance(samples, Spectra) else "images"
    yield (
        f"({kind} in memory)",
        fingerprint([measured, json.dumps(list(map(str, samples.ids))), _frame_hash(samples.table)]),
    )


def _frame_hash(frame: pd.DataFrame) -> str:
    """Of its index, its headings and its cells."""
    is_float = np.array([dtype == np.float64 for dtype in frame.dtypes], dtype=bool)
    others = [frame.index, *(column for _, column in frame.loc[:, ~is_float].items())]
    texts = [list(map(str, cells)) for cells in (frame.columns, *others)]
    return fingerprint([json.dumps(texts), is_float, frame.loc[:, is_float].to_numpy(float)])
