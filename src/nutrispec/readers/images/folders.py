"""Folders of images: `class/image`, `class/object/image`, and either of them under `train/` and `test/`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from nutrispec.errors import InputError, listing
from nutrispec.outputs import Kind, kind_of
from nutrispec.progress import note
from nutrispec.readers.folders import natural_order
from nutrispec.readers.images.files import is_image
from nutrispec.readers.images.stacks import is_cube
from nutrispec.readers.tables import names_calibration

_SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation"}
_MANIFESTS = ("manifest.csv", "manifest.tsv", "manifest.xlsx")
_RESULT_SUFFIXES = (".png", ".tif", ".tiff", ".hdr")
_RESULT_KINDS = (Kind.MAP, Kind.PREDICTED_BAND)
_HIDDEN = (".", "__MACOSX", "@eaDir", "~$")


def manifest_in(folder: Path) -> Path | None:
    return next((folder / name for name in _MANIFESTS if (folder / name).is_file()), None)


def visible_files(folder: Path) -> Iterator[Path]:
    """Links to folders are followed, but each folder is read once."""
    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := Path(parent).resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith(_HIDDEN))
        yield from (Path(parent, name) for name in names if not name.startswith(_HIDDEN))


def _without_results(folder: Path, paths: list[Path]) -> list[Path]:
    """Maps and predicted bands that nutrispec wrote are passed over, unless the folder holds nothing else."""
    results = {
        path for path in paths if path.suffix.lower() in _RESULT_SUFFIXES and kind_of(path) in _RESULT_KINDS
    }
    if not results or len(results) == len(paths):
        return paths
    note(f"{folder}: skipped earlier results ({listing(sorted(path.name for path in results), 4)}).")
    return [path for path in paths if path not in results]


def _without_references(folder: Path, paths: list[Path]) -> list[Path]:
    """A camera saves its white and dark cubes beside the samples'. A photo's name says too little."""
    references = {path for path in paths if not is_image(path) and names_calibration(path.stem)}
    if references:
        names = listing(sorted(path.name for path in references), 4)
        note(f"{folder}: skipped {names} as white references or dark scans. If one is a sample, rename it.")
    return [path for path in paths if path not in references]


def folder_table(folder: Path, is_class: bool) -> tuple[list[Path], pd.DataFrame]:
    """The images, and the `label`, `group` and `split` that their folders give.

    With `is_class`, a folder that holds its images directly gives them its own name as a label.
    """
    files = list(visible_files(folder))
    paths = sorted(
        (path for path in files if is_image(path) or path.suffix.lower() == ".hdr"), key=natural_order
    )
    paths = _without_references(folder, _without_results(folder, paths))
    if not paths:
        raise InputError(
            f"{folder} holds no images. Give JPEG, PNG, TIFF, WebP or HEIC files, or a manifest."
        )
    if skipped := sorted(path.name for path in files if not is_image(path) and not is_cube(path)):
        note(f"{folder}: skipped {len(skipped)} files that are not images ({listing(skipped, 4)}).")
    parents = [path.relative_to(folder).parts[:-1] for path in paths]
    if bands := sorted({name for parts in parents for name in parts if re.fullmatch(r"band_\d+", name)}):
        raise InputError(
            f"{folder} has folders of bands ({listing(bands, 3)}). Pair their images in a manifest: "
            f"a table with the columns rgb, {bands[0]} and so on, and one row for each view."
        )
    columns = {}
    if all(parts and parts[0].casefold() in _SPLITS for parts in parents):
        columns["split"] = [parts[0].casefold().removesuffix("ing") for parts in parents]
        parents = [parts[1:] for parts in parents]
    if any(parents):
        columns["label"] = [parts[0] if parts else "" for parts in parents]
    elif is_class:
        columns["label"] = [folder.resolve().name] * len(paths)
    if any(len(parts) > 1 for parts in parents):
        note(f"{folder}: each folder is taken as a class, and each folder inside it as one object.")
        columns["group"] = [
            "/".join(parts[:2]) if len(parts) > 1 else path.relative_to(folder).as_posix()
            for parts, path in zip(parents, paths, strict=True)
        ]
    return paths, pd.DataFrame(columns, index=range(len(paths)), dtype=object)
