"""The files of a nutrient map: its numbers as ENVI or TIFF, and a picture."""

import math
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from nutrispec.outputs import Kind, check_outputs, together, writing
from nutrispec.report.page import new_figure
from nutrispec.workflows.cube import NutrientMap

_MASKED = "#d4d7db"
_MOST_PIXELS = 1200  # a side, in the picture


def map_files(output: Path) -> list[Path]:
    """What `write_map` writes. A name without a suffix is a folder."""
    if output.is_dir() or not output.suffix:
        output = output / "map.hdr"
    beside = {".hdr": (".img", ".png"), ".png": ()}.get(output.suffix.lower(), (".png",))
    return [output, *map(output.with_suffix, beside)]


def write_map(result: NutrientMap, output: str | Path) -> None:
    """Write a map's numbers and its picture.

    Parameters
    ----------
    result : NutrientMap
        The result of `predict_cube`.
    output : path
        By its suffix: ENVI (.hdr) or TIFF (.tif), each with a picture beside it, or only the picture (.png).
        A folder gets map.hdr. Only an earlier map is replaced.
    """
    files = map_files(Path(output))
    check_outputs(dict.fromkeys(files, Kind.MAP))
    layers = result.layers | {"verdict": result.verdict.astype(np.float32)}
    with together():
        if files[0].suffix.lower() == ".hdr":
            _write_envi(layers, files[0], files[1])
        elif len(files) > 1:
            _write_tiff(layers, files[0])
        with writing(files[-1], Kind.MAP) as draft:
            _picture(result).savefig(draft, format="png", dpi=130, metadata={"Software": Kind.MAP.mark})


def _write_tiff(layers: dict[str, np.ndarray], path: Path) -> None:
    import tifffile

    metadata = {"axes": "CYX", "Labels": list(layers)}
    with writing(path, Kind.MAP) as draft:
        tifffile.imwrite(
            draft, np.stack(list(layers.values())), imagej=True, metadata=metadata, software=Kind.MAP.mark
        )


def _write_envi(layers: dict[str, np.ndarray], header: Path, data: Path) -> None:
    from spectral.io import envi

    lines, samples = layers["verdict"].shape
    # A header's list has no way to quote its own punctuation.
    names = [" ".join(name.translate(str.maketrans("{},=", "()  ")).split()) for name in layers]
    fields = {"samples": samples, "lines": lines, "bands": len(layers), "header offset": 0, "data type": 4}
    fields |= {"file type": "ENVI Standard", "interleave": "bsq", "byte order": 0, "band names": names}
    with writing(data, Kind.MAP) as draft, draft.open("wb") as file:
        for layer in layers.values():
            file.write(layer.astype("<f4").tobytes())
    with writing(header, Kind.MAP) as draft:
        envi.write_envi_header(str(draft), fields | {"description": Kind.MAP.mark})


def _picture(result: NutrientMap) -> Figure:
    panel = result.model.panel
    lines, samples = result.verdict.shape
    names = [*panel.names, "uncertainty"]
    step = math.ceil(max(lines, samples) / _MOST_PIXELS)
    columns = min(len(names), 3)
    height = float(np.clip(3.2 * lines / samples, 1.2, 6)) + 0.7
    figure, axes = new_figure(math.ceil(len(names) / columns), columns, width=4.2, height=height)
    accepted = result.verdict[::step, ::step] == 0
    for axis in axes.flat:
        axis.set_axis_off()
    for name, axis in zip(names, axes.flat, strict=False):
        values = np.where(accepted, result.layers[name][::step, ::step], np.nan)
        known = values[np.isfinite(values)]
        low, high = np.quantile(known, [0.01, 0.99]) if known.size else (0, 1)
        colours = matplotlib.colormaps["magma" if name == "uncertainty" else "viridis"].with_extremes(
            bad=_MASKED
        )
        image = axis.imshow(values, cmap=colours, vmin=low, vmax=high, interpolation="nearest")
        axis.set_title(name + " (withheld)" * (name in result.model.withheld), parse_math=False)
        if known.size:
            figure.colorbar(image, shrink=0.85)
    figure.suptitle(
        f"Values {panel.basis.text}. Grey: rejected pixels ({(result.verdict != 0).mean():.0%}).", fontsize=10
    )
    return figure
