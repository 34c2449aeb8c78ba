"""The values of a compressed TIFF page, at full depth, through the decoders that come with Pillow.

Pillow's own TIFF reader cuts colour to 8 bits and stops at four channels. But LZW and its like only turn bytes
into bytes, so the strips are handed to it as an 8-bit grey picture, and given their real type afterwards. The
layout follows TIFF 6.0, and the predictor for floats Adobe's TIFF Technical Note 3.
"""

from __future__ import annotations

import io
import math
import struct
from contextlib import suppress
from typing import Any

import numpy as np

from nutrispec.errors import InputError, require
from nutrispec.numerics import row_blocks
from nutrispec.readers.images.decoding import deep_png, opened

# Compression codes in files, and libtiff's code for each.
_BYTE_CODECS = {1: 1, 5: 5, 8: 8, 32946: 8, 50013: 8, 32773: 32773, 34925: 34925, 50000: 50000, 34926: 50000}
_FAX_CODECS = (2, 3, 4)
_PICTURE_CODECS = {
    **dict.fromkeys((7, 33007, 34892), "JPEG"),
    **dict.fromkeys((33003, 33004, 33005, 34712), "JPEG2000"),
    **dict.fromkeys((34927, 50001), "WEBP"),
    34933: "PNG",
}
_HORIZONTAL = 2  # predictors
_FLOATING = 3
_BATCH_BYTES = 32 * 1024**2  # decoded at one time


def page_values(path: object, page: Any) -> np.ndarray:
    """A tifffile page as (separate channels, height, width, mixed channels)."""
    from PIL import UnidentifiedImageError

    is_plain = page.compression == 1 and page.predictor == 1 and page.bitspersample in (1, 8, 16, 32, 64)
    if not is_plain:
        if _pillow_can_decode(page):
            with suppress(UnidentifiedImageError):  # a rare kind of JPEG, such as one of two channels
                return _assembled(page)
        try:
            require("imagecodecs", "codecs")
        except InputError as error:
            kind = f"{getattr(page.compression, 'name', page.compression)}, {page.bitspersample} bits"
            raise InputError(f"{path} is a rare kind of TIFF ({kind}). {error}") from error
    return page.asarray(squeeze=False)[:, 0]


def _pillow_can_decode(page: Any) -> bool:
    bits = page.bitspersample
    channels = page.shaped[-1]
    if not isinstance(bits, int) or page.imagedepth > 1:
        return False
    if page.compression in (*_BYTE_CODECS, *_FAX_CODECS):
        return page.predictor <= _FLOATING and (bits == 8 * page.dtype.itemsize or page.dtype.kind in "bu")
    form = _PICTURE_CODECS.get(page.compression)
    is_deep = form == "PNG" or (form == "JPEG2000" and channels == 1 and page.dtype.kind == "u")
    return form is not None and channels <= 4 and (page.dtype == np.uint8 or (is_deep and bits == 16))


def _assembled(page: Any) -> np.ndarray:
    """A strip is a tile as wide as the page."""
    planes, _, height, width, channels = page.shaped
    rows = page.tilelength if page.is_tiled else min(page.rowsperstrip, height)
    columns = page.tilewidth if page.is_tiled else width
    if rows * columns > 4 * max(height * width, 2048**2):
        raise ValueError("its tiles are far larger than the picture")
    count = math.ceil(height / rows) * math.ceil(width / columns)
    if planes * count > len(page.dataoffsets):
        raise ValueError("some of its strips are missing")
    corners = [(top, left) for top in range(0, height, rows) for left in range(0, width, columns)]
    values = np.full((planes, height, width, channels), page.nodata, page.dtype)
    tile_bytes = rows * columns * channels * page.dtype.itemsize
    for plane in range(planes):
        stored = [at for at in range(count) if page.databytecounts[plane * count + at]]
        for block in row_blocks(len(stored), math.ceil(_BATCH_BYTES / tile_bytes)):
            batch = stored[block]
            tiles = [_stored_bytes(page, plane * count + at) for at in batch]
            last_rows = rows if page.is_tiled else min(rows, height - corners[batch[-1]][0])
            for at, tile in zip(batch, _decoded(page, tiles, rows, last_rows, columns), strict=True):
                top, left = corners[at]
                target = values[plane, top : top + rows, left : left + columns]
                target[:] = tile[: target.shape[0], : target.shape[1]]
    return values


def _stored_bytes(page: Any, index: int) -> bytes:
    file = page.parent.filehandle
    if page.dataoffsets[index] + page.databytecounts[index] > file.size:
        raise ValueError("it is cut short")
    file.seek(page.dataoffsets[index])
    return bytes(file.read(page.databytecounts[index]))


def _decoded(page: Any, tiles: list[bytes], rows: int, last_rows: int, columns: int) -> list[np.ndarray]:
    """Each as (rows, columns, mixed channels)."""
    if page.compression in _PICTURE_CODECS:
        return [_picture(page, tile, rows * columns) for tile in tiles]
    channels = page.shaped[-1]
    height = rows * (len(tiles) - 1) + last_rows
    is_fax = page.compression in _FAX_CODECS
    width = columns if is_fax else math.ceil(columns * channels * page.bitspersample / 8)
    with opened(io.BytesIO(_grey_tiff(page, tiles, width, height, rows)), ["TIFF"]) as image:
        plain = np.asarray(image)
    values = plain if is_fax else _typed(page, plain, columns * channels)
    values = values.reshape(height, columns, channels)
    if page.predictor == _HORIZONTAL:
        whole = values.view(f"u{values.itemsize}")
        values = whole.cumsum(axis=1, dtype=whole.dtype).view(values.dtype)
    return [values[block] for block in row_blocks(height, rows)]


def _typed(page: Any, plain: np.ndarray, count: int) -> np.ndarray:
    """Rows of bytes as rows of `count` values."""
    size = page.dtype.itemsize
    bits = page.bitspersample
    if page.predictor == _FLOATING:  # differences of bytes; a row has all high bytes first
        summed = plain.reshape(len(plain), -1, page.shaped[-1]).cumsum(axis=1, dtype=np.uint8)
        by_value = np.ascontiguousarray(summed.reshape(len(plain), size, count).swapaxes(1, 2))
        return by_value.view(page.dtype.newbyteorder(">")).astype(page.dtype)
    if bits == 8 * size:
        return plain.view(page.dtype.newbyteorder(page.parent.byteorder)).astype(page.dtype)
    digits = np.unpackbits(plain, axis=1, count=count * bits).reshape(len(plain), count, bits)
    return (digits @ (2 ** np.arange(bits)[::-1]).astype(f"u{size}")).astype(page.dtype)


def _grey_tiff(page: Any, strips: list[bytes], width: int, height: int, rows: int) -> bytes:
    """A little-endian file of these strips, as they are: its header, one directory, the strips."""
    from PIL.TiffImagePlugin import ImageFileDirectory_v2

    is_fax = page.compression in _FAX_CODECS
    sizes = [len(strip) for strip in strips]
    tags = ImageFileDirectory_v2()
    tags.update(
        {
            256: width,
            257: height,
            258: 1 if is_fax else 8,  # bits a sample
            259: int(page.compression) if is_fax else _BYTE_CODECS[page.compression],
            262: 1,  # black is zero
            266: int(page.fillorder),
            273: tuple(np.cumsum([0, *sizes[:-1]]).tolist()),  # offsets; Pillow adds the directory's length
            278: rows,
            279: tuple(sizes),
            292: int(page.tags.valueof(292, 0)),  # the options of group 3 fax
        }
    )
    return struct.pack("<2sHI", b"II", 42, 8) + tags.tobytes(8) + b"".join(strips)


def _picture(page: Any, tile: bytes, most_pixels: int) -> np.ndarray:
    form = _PICTURE_CODECS[page.compression]
    if form == "JPEG" and page.jpegtables:  # one stream: without the end of the tables and the tile's start
        tile = page.jpegtables[:-2] + tile[2:]
    with opened(io.BytesIO(tile), [form]) as image:
        if image.width * image.height > most_pixels:
            raise ValueError("a tile is larger than the page states")
        if form == "PNG" and page.bitspersample == 16:
            return deep_png(io.BytesIO(tile))
        if form == "JPEG" and image.mode != "L":  # the page states the channels; a decoder would guess
            stored_as = "YCbCr" if image.mode == "RGB" and page.is_jfif else image.mode
            image.tile = [image.tile[0]._replace(args=(image.mode, stored_as))]
        needs_opacity = page.shaped[-1] == 4 and image.mode == "RGB"  # WebP leaves out a solid one
        return np.atleast_3d(image.convert("RGBA") if needs_opacity else image)
