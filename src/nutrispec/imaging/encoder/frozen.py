"""A frozen pretrained encoder: pinned by hash, converted once per machine, and run without PyTorch."""

from __future__ import annotations

import hashlib
import json
import os
import re
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy

from nutrispec.errors import InputError, require
from nutrispec.imaging.encoder import source
from nutrispec.method.graph import Graph
from nutrispec.outputs import cache_folder, replacing, write_text
from nutrispec.parts import Part
from nutrispec.progress import note, track
from nutrispec.samples.captures import Captures

SIGLIP = "google/siglip-base-patch16-224"
OUTPUTS = ("pooled", "depth1", "depth2", "depth3", "depth4")  # `encoder_convert.export` describes them


def _cache() -> Path:
    """The number changes whenever the conversion does."""
    return cache_folder() / "encoders-1"


@dataclass(frozen=True)
class Encoder(Part, name="encoder"):
    name: str  # on the Hugging Face hub, or a folder's absolute path
    revision: str  # the hub's commit; empty for a folder
    sha256: str  # of the weights and settings
    size: int  # the side of its input, in pixels

    def __post_init__(self) -> None:
        if not re.fullmatch("[0-9a-f]{64}", self.sha256) or not 0 < self.size <= 2048:
            raise InputError(f"The encoder {self.name} has a damaged hash or input size.")

    @classmethod
    def open(cls, name: str | Path) -> Encoder:
        """A folder, `owner/model` or `owner/model@revision`. A machine keeps the revision it first got."""
        if Path(name).expanduser().is_dir():
            return cls._describe(str(Path(name).expanduser().resolve()), "")
        known = _cache() / "names" / f"{hashlib.sha256(str(name).encode()).hexdigest()[:32]}.json"
        with suppress(OSError, ValueError, TypeError):
            return cls(**json.loads(known.read_bytes()))
        repository, _, revision = str(name).partition("@")
        encoder = cls._describe(repository, revision)
        if encoder.revision:
            write_text(known, json.dumps(asdict(encoder)))
        return encoder

    @classmethod
    def _describe(cls, name: str, revision: str) -> Encoder:
        folder, revision = source.locate(name, revision)
        return cls(name, revision, source.digest(folder), source.preprocessing(folder)[0])

    def graph(self, exact: bool = False) -> Graph:
        """From (n, 3, size, size), 0 to 1, to OUTPUTS. Unless `exact`, the 8-bit graph that `embed` runs.

        Both use standard operators only, take any batch, and give each row the result it would get alone.
        """
        path = self._folder / ("exact.onnx" if exact else "int8.onnx")
        if not path.is_file():
            self._convert()
        return _graph(path)

    def embed(self, captures: Captures) -> np.ndarray:
        """(rows, d): the model's own embedding of each RGB image, not normalised."""
        rows = track(captures.captures, f"Encoding with {Path(self.name).name}", len(captures))
        return np.stack([self.encode(capture.read(self.size, ()))["pooled"] for capture in rows])

    def encode(self, pixels: np.ndarray) -> dict[str, np.ndarray]:
        """OUTPUTS for one image (3, size, size), from this machine's cache if it has seen these pixels."""
        pixels = np.ascontiguousarray(pixels, dtype=np.float32)
        key = hashlib.sha256(pixels.data).hexdigest()
        path = self._folder / "embeddings" / key[:2] / key[2:40]
        with suppress(OSError, safetensors.SafetensorError):
            return safetensors.numpy.load(path.read_bytes())
        outputs = {name: batch[0] for name, batch in zip(OUTPUTS, self.graph()(pixels[None]), strict=True)}
        if os.environ.get("NUTRISPEC_KEEP_EMBEDDINGS") != "0":
            with suppress(OSError), replacing(path) as draft:  # a full or read-only cache only costs time
                draft.write_bytes(safetensors.numpy.save(outputs))
        return outputs

    @property
    def _folder(self) -> Path:
        return _cache() / self.sha256[:32]

    def _convert(self) -> None:
        from nutrispec.imaging.encoder.convert import export
        from nutrispec.imaging.encoder.quantise import quantise

        exact, quick = self._folder / "exact.onnx", self._folder / "int8.onnx"
        folder, _ = source.locate(self.name, self.revision)
        if source.digest(folder) != self.sha256:
            raise InputError(
                f"The files in {folder} are not those of the encoder that this model was trained with. "
                "Restore them, or train again."
            )
        self._folder.mkdir(parents=True, exist_ok=True)
        with require("filelock", "deep").FileLock(self._folder / "lock"):
            if not exact.is_file():
                note(f"Preparing the encoder {self.name}. This happens once on each machine.")
                with replacing(exact) as draft:
                    export(folder, *source.preprocessing(folder), draft)
            if not quick.is_file():
                with replacing(quick) as draft:
                    quantise(exact, draft)


@lru_cache(maxsize=4)
def _graph(path: Path) -> Graph:
    return Graph(path.read_bytes())
