"""A frozen pretrained encoder: pinned by hash, converted once per machine, and run without PyTorch."""

from __future__ import annotations

import hashlib
import json
import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path, PureWindowsPath

import numpy as np

from nutrispec.errors import InputError, require
from nutrispec.imaging.encoder import cache, source
from nutrispec.method import Graph
from nutrispec.outputs import replacing
from nutrispec.parts import Part
from nutrispec.progress import note, track
from nutrispec.samples import Captures
from nutrispec.storage import DESCRIPTIVE

SIGLIP = "google/siglip-base-patch16-224"
SIGLIP_SHARPNESS = 117.0  # the logit scale that it learned
SIGLIP2 = "google/siglip2-base-patch16-256"
SIGLIP2_SHARPNESS = 113.0
OUTPUTS = ("pooled", "depth1", "depth2", "depth3", "depth4")  # `convert.export` describes them
GRIDS = ("regions", "cells2", "cells3")  # and `convert.export_cells` these
CELL_OUTPUTS = (*OUTPUTS, *GRIDS)
_EXACT = "exact.onnx"
_QUICK = "int8.onnx"
_REGIONS = "regions.onnx"
_CELLS = "cells.onnx"


@dataclass(frozen=True)
class Encoder(Part, name="encoder"):
    name: str = field(metadata=DESCRIPTIVE)  # on the Hugging Face hub, or a folder's own name
    revision: str = field(metadata=DESCRIPTIVE)  # the hub's commit; empty for a folder
    sha256: str  # of the weights and settings
    size: int  # the side of its input, in pixels
    # Of each channel, used where the encoder's files state none.
    default_mean: tuple[float, ...] = source.IMAGENET_MEAN
    default_std: tuple[float, ...] = source.IMAGENET_STD
    location: str = field(default="", compare=False, metadata={"stored": False})  # a folder's path is private

    def __post_init__(self) -> None:
        if (path := PureWindowsPath(self.name)).anchor:  # absolute, on any system
            object.__setattr__(self, "location", self.name)
            object.__setattr__(self, "name", path.name)
        if not re.fullmatch("[0-9a-f]{64}", self.sha256) or not 0 < self.size <= 2048:
            raise InputError(f"The encoder {self.name} has a damaged hash or input size.")
        for name in ("default_mean", "default_std"):  # JSON gives lists, which cannot be hashed
            object.__setattr__(self, name, tuple(getattr(self, name)))

    @classmethod
    def open(cls, name: str | Path) -> Encoder:
        """A folder, `owner/model` or `owner/model@revision`. A machine keeps the revision it first got."""
        if Path(name).expanduser().is_dir():
            return cls._describe(str(Path(name).expanduser().resolve()), "")
        known = cache.root() / "names" / f"{hashlib.sha256(str(name).encode()).hexdigest()[:32]}.pin"
        if description := cache.read(known):
            return cls(**json.loads(description))
        repository, _, revision = str(name).partition("@")
        encoder = cls._describe(repository, revision)
        if encoder.revision:
            with suppress(OSError):
                with replacing(known) as draft:
                    draft.write_text(json.dumps(asdict(encoder)), encoding="utf-8")
                cache.seal(known)
        return encoder

    @classmethod
    def _describe(cls, name: str, revision: str) -> Encoder:
        folder, revision = source.locate(name, revision)
        return cls(name, revision, source.digest(folder), source.side(folder), *source.defaults(folder))

    def graph(self, exact: bool = False) -> Graph:
        """From (n, 3, size, size), 0 to 1, to OUTPUTS. Unless `exact`, the 8-bit graph that `embed` runs.

        Both use standard operators only, take any batch, and give each row the result it would get alone.
        """
        return _graph(self, self._folder / (_EXACT if exact else _QUICK))

    def region_graph(self) -> Graph:
        """From (n, 3, size, size), 0 to 1, to (n, 1 + cells, d), which `convert.export_regions` describes."""
        return _graph(self, self._folder / _REGIONS)

    def cell_graph(self) -> Graph:
        """From (n, 3, size, size), 0 to 1, to CELL_OUTPUTS."""
        return _graph(self, self._folder / _CELLS)

    def embed(self, captures: Captures) -> np.ndarray:
        """(rows, d): the model's own embedding of each RGB image, not normalised."""
        rows = track(captures.captures, f"Encoding with {Path(self.name).name}", len(captures))
        return np.stack([self.encode(capture.read(self.size, ()))["pooled"] for capture in rows])

    def encode(self, pixels: np.ndarray) -> dict[str, np.ndarray]:
        """OUTPUTS for one image (3, size, size), from this machine's cache if it has seen these pixels."""

        def compute() -> cache.Arrays:
            return {name: batch[0] for name, batch in zip(OUTPUTS, self.graph()(pixels[None]), strict=True)}

        return cache.remembered(self._entry("embeddings", pixels), OUTPUTS, compute)

    def encode_regions(self, pixels: np.ndarray) -> np.ndarray:
        """(1 + cells, d): the embedding of one image, then of each cell of a square grid, row by row."""

        def compute() -> cache.Arrays:
            return {"regions": self.region_graph()(pixels[None])[0].astype(np.float16)}

        stored = cache.remembered(self._entry("regions", pixels), ["regions"], compute)
        return stored["regions"].astype(np.float32)

    def encode_cells(self, pixels: np.ndarray) -> dict[str, np.ndarray]:
        """CELL_OUTPUTS for one image. Those of the cells are float16, which halves the cache."""

        def compute() -> cache.Arrays:
            batches = zip(CELL_OUTPUTS, self.cell_graph()(pixels[None]), strict=True)
            return {
                name: batch[0] if name in OUTPUTS else batch[0].astype(np.float16) for name, batch in batches
            }

        return cache.remembered(self._entry("cells", pixels), CELL_OUTPUTS, compute)

    def _entry(self, kind: str, pixels: np.ndarray) -> Path:
        key = hashlib.sha256(np.ascontiguousarray(pixels, dtype=np.float32).data).hexdigest()
        return self._folder / kind / key[:2] / key[2:40]

    @property
    def _folder(self) -> Path:
        """One for each set of files and each normalisation."""
        defaults = (self.default_mean, self.default_std)
        if defaults == (source.IMAGENET_MEAN, source.IMAGENET_STD):
            return cache.root() / self.sha256[:32]
        return cache.root() / hashlib.sha256(f"{self.sha256}{defaults}".encode()).hexdigest()[:32]

    def _files(self) -> Path:
        """The folder of the pinned weights. A damaged download is fetched again."""
        on_hub = self.revision or "/" in self.name
        place = self.location or (self.name if on_hub else f"./{self.name}")
        for afresh in (False, True):
            folder, _ = source.locate(place, self.revision, afresh)
            if source.digest(folder) == self.sha256:
                return folder
        raise InputError(
            f"The files in {folder} are not those of the encoder that this model was trained with. "
            "Restore them, or train again."
        )

    def _converted(self, path: Path) -> bytes:
        """The graph at this path in the cache, which is made first if it is missing or damaged."""
        from nutrispec.imaging.encoder.convert import export, export_cells, export_regions
        from nutrispec.imaging.encoder.quantise import quantise

        if content := cache.read(path):
            return content
        folder = self._files()
        settings = (folder, self.size, *source.normalisation(folder, self.default_mean, self.default_std))
        self._folder.mkdir(parents=True, exist_ok=True)
        with require("filelock", "deep").FileLock(self._folder / "lock"):
            if cache.read(path) is None:  # another process may have made it meanwhile
                note(f"Preparing the encoder {self.name}. This happens once on each machine.")
                if path.name in (_REGIONS, _CELLS):
                    portable = path.name == _CELLS  # a trained model's export holds that graph
                    write = export_cells if portable else export_regions
                    with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
                        write(*settings, Path(scratch, _EXACT))
                        _make(path, lambda draft: quantise(Path(scratch, _EXACT), draft, portable))
                else:
                    _make(self._folder / _EXACT, lambda draft: export(*settings, draft))
                    _make(self._folder / _QUICK, lambda draft: quantise(self._folder / _EXACT, draft))
            return path.read_bytes()


def _make(path: Path, write: Callable[[Path], None]) -> None:
    if cache.read(path) is None:
        with replacing(path) as draft:
            write(draft)
        cache.seal(path)


@lru_cache(maxsize=4)
def _graph(encoder: Encoder, path: Path) -> Graph:
    return Graph(encoder._converted(path))
