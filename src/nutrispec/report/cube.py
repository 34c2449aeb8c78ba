"""The files of a nutrient map: its numbers as ENVI or TIFF, and a picture."""

from pathlib import Path

import numpy as np

from nutrispec.outputs import Kind, check_outputs, together, writing
from nutrispec.workflows import NutrientMap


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
    codes = {"verdict": result.verdict, "widened": result.widened}
    layers = result.layers | {name: layer.astype(np.float32) for name, layer in codes.items()}
    with together():
        if files[0].suffix.lower() == ".hdr":
            _write_envi(layers, files[0], files[1])
        elif len(files) > 1:
            _write_tiff(layers, files[0])
        _write_picture(result, files[-1])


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


def _write_picture(result: NutrientMap, path: Path) -> None:
    from PIL.PngImagePlugin import PngInfo

    from nutrispec.report.map_picture import map_picture

    notes = PngInfo()
    notes.add_text("Software", Kind.MAP.mark)
    with writing(path, Kind.MAP) as draft:
        map_picture(result).save(draft, format="png", pnginfo=notes)
