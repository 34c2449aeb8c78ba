"""Finding a pretrained encoder's files, on the Hugging Face hub or in a folder, and telling what they are."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from nutrispec.errors import InputError, require
from nutrispec.progress import note
from nutrispec.wording import interface, option

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)
_SETTINGS = ("config.json", "preprocessor_config.json")
_FILES = [*_SETTINGS, "model*.safetensors", "model.safetensors.index.json"]


def copies_folder(name: str) -> Path | None:
    """The encoder's folder under NUTRISPEC_ENCODERS, which stands in for the hub on a machine without it."""
    root = os.environ.get("NUTRISPEC_ENCODERS")
    return Path(root, Path(name).name) if root and Path(root, Path(name).name).is_dir() else None


def locate(name: str, revision: str, afresh: bool = False) -> tuple[Path, str]:
    """The folder with the encoder's files, and their revision on the hub if that is where they came from.

    With `afresh`, files from the hub are downloaded even if its client has a copy.
    """
    if Path(name).is_dir():
        return Path(name), ""
    if folder := copies_folder(name):
        return folder, revision
    short = Path(name).name
    offline = f"Copy its folder to DIR/{short} and set NUTRISPEC_ENCODERS=DIR."
    if Path(name).is_absolute() or name.startswith("."):
        raise InputError(f"The encoder's folder {name} does not exist. {offline}")
    hub = require("huggingface_hub", "deep")
    note(f"Fetching the encoder {name}. This happens once on each machine.")
    try:
        folder = Path(
            hub.snapshot_download(
                name, revision=revision or None, allow_patterns=_FILES, force_download=afresh
            )
        )
    except Exception as error:  # the hub's client raises its own, its HTTP library's and the system's errors
        if interface() == "service":
            raise InputError(
                f"The encoder {name} cannot be downloaded ({type(error).__name__}). "
                "Check the server's connection, and try again."
            ) from error
        raise InputError(
            f"The encoder {name} cannot be downloaded ({type(error).__name__}). Check the name and the "
            f"connection, or fetch it elsewhere with: hf download {name} --local-dir {short}. "
            f"{offline} To train, you can also give the folder with {option('encoder', 'FOLDER')}, "
            f"or use {option('method', 'cnn')}, which needs no download."
        ) from error
    return folder, folder.name


def digest(folder: Path) -> str:
    """A hash of the weights and settings."""
    weights = sorted(folder.glob("model*.safetensors"))
    if not weights or not (folder / "config.json").is_file():
        raise InputError(
            f"{folder} lacks config.json or model.safetensors. "
            "Give a vision model as the save_pretrained of transformers writes it."
        )
    total = hashlib.sha256()
    for path in [*weights, *(folder / name for name in _SETTINGS if (folder / name).is_file())]:
        with path.open("rb") as file:
            total.update(hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()


def side(folder: Path) -> int:
    """Of the input, in pixels."""
    config, stated = (_json(folder / name) for name in _SETTINGS)
    own = config.get("vision_config", config).get("image_size", 224)
    size = (stated.get("crop_size") if stated.get("do_center_crop") else stated.get("size")) or own
    if isinstance(size, dict):
        size = size.get("height") or size.get("shortest_edge") or own
    return int(size)


def normalisation(
    folder: Path, mean: Sequence[float], std: Sequence[float]
) -> tuple[Sequence[float], Sequence[float]]:
    """The mean and deviation of each channel as the files state them, or else as given."""
    stated = _json(folder / _SETTINGS[1])
    if not stated.get("do_normalize", True):
        return [0.0], [1.0]
    return stated.get("image_mean", mean), stated.get("image_std", std)


def defaults(folder: Path) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """The mean and deviation that stand in for unstated ones: those of the model's own image processor.

    That is the processor which the files name, or else the one of the model's type. Types that have none of
    their own, such as DINOv2 and ResNet, were trained with ImageNet's.
    """
    config, stated = (_json(folder / name) for name in _SETTINGS)
    if not stated.get("do_normalize", True) or {"image_mean", "image_std"} <= stated.keys():
        return IMAGENET_MEAN, IMAGENET_STD  # never used
    transformers = require("transformers", "deep")
    kind = config.get("model_type", "")
    own = transformers.CONFIG_MAPPING[kind].__name__ if kind in transformers.CONFIG_MAPPING else ""
    named = stated.get("image_processor_type") or stated.get("feature_extractor_type") or own
    family = re.sub("(ImageProcessor|FeatureExtractor|(Vision)?Config).*", "", named)
    for name in (f"{family}ImageProcessorPil", f"{family}ImageProcessor"):  # the first needs no torchvision
        if family and hasattr(transformers, name):
            processor = getattr(transformers, name)()
            mean = getattr(processor, "image_mean", None) or IMAGENET_MEAN
            std = getattr(processor, "image_std", None) or IMAGENET_STD
            return tuple(mean), tuple(std)
    return IMAGENET_MEAN, IMAGENET_STD


def _json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes())) if path.is_file() else {}
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is damaged ({error}). Download the encoder again.") from error
