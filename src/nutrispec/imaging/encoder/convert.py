"""Turning a pretrained vision model into ONNX. This runs once per machine, and only this needs PyTorch."""

from __future__ import annotations

import logging
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from nutrispec.errors import InputError, listing, require

DEPTHS = 4
_OUTPUTS = ["pooled", *(f"depth{depth}" for depth in range(1, DEPTHS + 1))]
_CELL = 2  # tokens along a side; cells of 2 named the foods on a plate better than windows of 4 to 6


def export(folder: Path, size: int, mean: Sequence[float], std: Sequence[float], path: Path) -> None:
    """Write the graph from `pixels` (n, 3, size, size), 0 to 1, to `pooled` and `depth1` to `depth4`.

    `pooled` is the model's own embedding of the image. The others are means over the image's positions
    after a quarter, a half, three quarters and all of the layers.
    """
    torch = require("torch", "deep")

    class Features(torch.nn.Module):  # type: ignore[name-defined]
        def __init__(self) -> None:
            super().__init__()
            model, self.has_pooler = _load(folder)
            self.tower = getattr(model, "vision_model", model)
            self.project = getattr(model, "visual_projection", torch.nn.Identity())
            self.register_buffer("mean", torch.tensor(mean).reshape(1, -1, 1, 1))
            self.register_buffer("std", torch.tensor(std).reshape(1, -1, 1, 1))

        def forward(self, pixels: Any) -> tuple[Any, ...]:
            out = self.tower(pixel_values=(pixels - self.mean) / self.std, output_hidden_states=True)
            pooled = getattr(out, "pooler_output", None) if self.has_pooler else None
            if pooled is None:
                pooled = _mean(out.last_hidden_state)
            return self.project(pooled.flatten(1)), *map(_mean, _at_depths(out.hidden_states))

    _write(Features, _OUTPUTS, folder, size, path)


def export_regions(folder: Path, size: int, mean: Sequence[float], std: Sequence[float], path: Path) -> None:
    """Write the graph from `pixels` to `regions` (n, 1 + cells, d), for a SigLIP model.

    SigLIP pools its tokens by attention. The first region is that pooling over the whole image. The others are
    the same pooling masked to each cell of a square grid, row by row, so they can be compared with texts too.
    """
    _write(_regions_network(folder, size, mean, std, with_depths=False), ["regions"], folder, size, path)


def export_cells(folder: Path, size: int, mean: Sequence[float], std: Sequence[float], path: Path) -> None:
    """Write the graph from `pixels` to the outputs of `export`, then `regions`, `cells2` and `cells3`.

    These are (n, cells, d): the cells of `export_regions`, and the mean of each cell's tokens after a half and
    three quarters of the layers, where sizes and textures still show.
    """
    outputs = [*_OUTPUTS, "regions", "cells2", "cells3"]
    _write(_regions_network(folder, size, mean, std, with_depths=True), outputs, folder, size, path)


def _regions_network(
    folder: Path, size: int, mean: Sequence[float], std: Sequence[float], with_depths: bool
) -> Any:
    torch = require("torch", "deep")

    class Regions(torch.nn.Module):  # type: ignore[name-defined]
        def __init__(self) -> None:
            super().__init__()
            model, _ = _load(folder)
            self.tower = getattr(model, "vision_model", model)
            if not hasattr(getattr(self.tower, "head", None), "probe"):
                raise InputError(f"Regions need a SigLIP encoder, and {folder} holds another kind.")
            self.register_buffer("mean", torch.tensor(mean).reshape(1, -1, 1, 1))
            self.register_buffer("std", torch.tensor(std).reshape(1, -1, 1, 1))
            self.register_buffer("mask", _region_mask(size // self.tower.config.patch_size))
            self.register_buffer("cell_means", self.mask[1:].softmax(dim=1))

        def forward(self, pixels: Any) -> Any:
            out = self.tower(pixel_values=(pixels - self.mean) / self.std, output_hidden_states=with_depths)
            tokens = out.last_hidden_state
            head = self.tower.head
            probes = head.probe.expand(pixels.shape[0], len(self.mask), -1)
            pooled = head.attention(probes, tokens, tokens, attn_mask=self.mask)[0]
            regions = pooled + head.mlp(head.layernorm(pooled))
            if not with_depths:
                return regions
            depths = _at_depths(out.hidden_states)
            cells = [self.cell_means @ states for states in depths[1:3]]
            return regions[:, 0], *map(_mean, depths), regions[:, 1:], *cells

    return Regions


def _at_depths(hidden_states: Sequence[Any]) -> list[Any]:
    layers = len(hidden_states) - 1
    return [hidden_states[math.ceil(layers * depth / DEPTHS)] for depth in range(1, DEPTHS + 1)]


def _region_mask(side: int) -> Any:
    """(1 + cells, side * side): 0 for the tokens in each region, and minus infinity for the others."""
    torch = require("torch", "deep")
    along = torch.arange(side) // _CELL
    cell = (along[:, None] * (along[-1] + 1) + along).flatten()
    outside = torch.arange(cell[-1] + 1)[:, None] != cell
    mask = torch.zeros(1 + len(outside), len(cell))
    mask[1:][outside] = -math.inf
    return mask


def _write(build: Any, outputs: list[str], folder: Path, size: int, path: Path) -> None:
    torch = require("torch", "deep")
    require("onnxscript", "deep")
    with _quiet():
        network = build().eval()
        try:
            program = torch.onnx.export(
                network,
                (torch.zeros(2, 3, size, size),),
                input_names=["pixels"],
                output_names=outputs,
                dynamic_shapes=({0: torch.export.Dim("n")},),
                opset_version=20,
                dynamo=True,
                verbose=False,
            )
        except torch.onnx.OnnxExporterError as error:
            raise InputError(
                f"{folder} holds a model that cannot run as an image encoder. "
                "Give a vision model, such as microsoft/resnet-50 or facebook/dinov2-small."
            ) from error
    for node in program.model.graph:
        node.metadata_props.clear()  # source paths of this machine
    program.model.graph.metadata_props.clear()
    program.save(path, external_data=False)


def _mean(states: Any) -> Any:
    """Over the tokens of a transformer, or the height and width of a convolutional network."""
    return states.mean(1) if states.ndim == 3 else states.mean((2, 3))


def _load(folder: Path) -> tuple[Any, bool]:
    """The model, and whether its pooling layer came with weights; a classifier's often has none."""
    transformers = require("transformers", "deep")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model, found = transformers.AutoModel.from_pretrained(
            folder,
            use_safetensors=True,
            trust_remote_code=False,
            attn_implementation="eager",
            output_loading_info=True,
        )
    except Exception as error:  # transformers has no common class for a damaged or unknown model
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"The encoder in {folder} cannot be loaded: {reason}") from error
    missing = [key for key in found["missing_keys"] if not key.endswith("num_batches_tracked")]
    if untrained := [key for key in missing if not key.startswith("pooler.")]:
        raise InputError(f"The encoder in {folder} has no weights for {listing(untrained, 3)}.")
    return model.float(), not missing


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter and the quantiser warn of things that no user can act on."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(before)
