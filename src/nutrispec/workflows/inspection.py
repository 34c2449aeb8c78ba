"""What nutrispec understands of files."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from nutrispec.errors import InputError, listing
from nutrispec.progress import note
from nutrispec.readers import NotSpectra, ReadOptions, Wavelengths, folder_files
from nutrispec.readers.describe import describe
from nutrispec.readers.images import files as images
from nutrispec.readers.images import holds_images, read_captures
from nutrispec.storage import archive


def inspect(
    data: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    *,
    signal: str | None = None,
    x_unit: str | None = None,
    wavelengths: Wavelengths | None = None,
) -> list[dict[str, Any]]:
    """Show what is read in each file, in the file's own units and order.

    Parameters
    ----------
    data : path or list of paths
        Files of spectra, photos, manifests or models, or folders of them.
    signal : str, optional
        What the values are, where a file does not say, such as "absorbance" or "reflectance%".
    x_unit : {"nm", "um", "cm-1"}, optional
        The unit of the axis, where a file does not say.
    wavelengths : sequence of float, str or path, optional
        The axis of a table whose columns are numbered or have no header, as for `read`.

    Returns
    -------
    list of dict
        One summary for each file. For spectra it has the counts, the axis, the signal kind, the ids, the
        columns of lab values and any rows that cannot be used.

    Raises
    ------
    InputError
        If a file cannot be read. In a folder, a file that holds something else is skipped with a note.
    """
    paths = [Path(data)] if isinstance(data, str | os.PathLike) else list(map(Path, data))
    summaries = []
    for path in paths:
        for file in folder_files(path, images.SUFFIXES) if path.is_dir() else [path]:
            try:
                summaries.append(
                    {"file": str(file)} | _summary(file, ReadOptions(signal, x_unit, wavelengths))
                )
            except NotSpectra as refusal:
                if file == path:
                    raise
                note(f"Skipped: {refusal}")
    if not summaries:
        raise InputError(f"There are no spectra or photos in {listing(paths)}.")
    return summaries


def _summary(path: Path, options: ReadOptions) -> dict[str, Any]:
    if images.is_image(path):
        return images.describe_image(path)
    if archive.is_model_file(path):
        return _stored_summary(path)
    if holds_images(path):
        captures = read_captures(path, strict=False)
        problems = [text for text in captures.problems if text]
        return {
            "n_captures": len(captures),
            "bands": list(captures.bands),
            "columns": list(captures.table.columns),
            "problems": problems[:10],
        }
    return describe(path, options)


def _stored_summary(path: Path) -> dict[str, Any]:
    """A model's identity is computed, as for `load`. A file from a newer release shows what it says of itself."""
    from nutrispec.model import Model

    facts = archive.describe_file(path)
    with suppress(InputError):
        model = archive.load_part(path, Model, check=False)
        facts |= {"identity": model.identity, "date": model.provenance.date}
        facts["provenance"] = model.provenance.summary()
    return facts
