"""A walk through the tags of a version 5 MAT-file, before SciPy reads it.

SciPy trusts the sizes and type codes in a file: wrong ones make it allocate without bound, or crash.
"""

from __future__ import annotations

import math
import struct
import zlib
from collections.abc import Iterator

from nutrispec import limits

_MATRIX, _COMPRESSED = 14, 15
_ITEM_BYTES = {1: 1, 2: 1, 3: 2, 4: 2, 5: 4, 6: 4, 7: 4, 9: 8, 12: 8, 13: 8, 16: 1, 17: 2, 18: 4}
_CELL, _STRUCT, _OBJECT, _CHAR, _SPARSE, _FUNCTION, _OPAQUE = 1, 2, 3, 4, 5, 16, 17
_COMPLEX = 0x800

Element = tuple[int, memoryview]


def checked(data: bytes) -> bytes:
    """The file, unpacked, with only the variables whose sizes add up. A fault raises ValueError."""
    order = {b"IM": "<", b"MI": ">"}.get(data[126:128])
    if not order:
        raise ValueError("the header is incomplete")
    parts: list[bytes | memoryview] = [data[:116], bytes(8), data[124:128]]
    room = limits.MAX_FILE_BYTES // 2
    for kind, body in _elements(memoryview(data)[128:], order):
        if kind == _COMPRESSED:
            unpacker = zlib.decompressobj()
            unpacked = unpacker.decompress(body, room)
            room -= len(unpacked)
            if room <= 0:
                raise ValueError(f"it unpacks to over {limits.MAX_FILE_BYTES / 2 / 1024**3:g} GB")
            kind, body = next(_elements(memoryview(unpacked), order))
        if _is_plain(kind, body, order):
            parts += [struct.pack(f"{order}II", kind, len(body)), body]
    return b"".join(parts)


def _elements(data: memoryview, order: str) -> Iterator[Element]:
    at = 0
    while at < len(data):
        kind, size = struct.unpack_from(f"{order}II", data, at)
        if kind >> 16:  # up to four bytes are kept in the tag itself
            kind, size, start, end = kind & 0xFFFF, kind >> 16, at + 4, at + 8
        else:
            start, end = at + 8, at + 8 + size + (0 if kind == _COMPRESSED else -size % 8)
        if start + size > min(end, len(data)):
            raise ValueError(f"an element of {size:,} bytes runs past its end")
        yield kind, data[start : start + size]
        at = end


def _is_plain(kind: int, body: memoryview, order: str) -> bool:
    """Whether a sound matrix holds only arrays, cells and structs; sparse ones and functions are left out."""
    if kind != _MATRIX:
        raise ValueError(f"an element of type {kind} stands where an array should")
    if not len(body):
        return True
    (_, flag_bytes), *rest = _elements(body, order)
    flags, _ = struct.unpack(f"{order}II", flag_bytes)
    if flags & 0xFF in (_SPARSE, _FUNCTION, _OPAQUE):
        return False
    (_, shape), _, *content = rest
    sizes = struct.unpack(f"{order}{len(shape) // 4}I", shape)
    count = math.prod(sizes)
    if flags & 0xFF in (_CELL, _STRUCT, _OBJECT):
        fields = 1
        if flags & 0xFF != _CELL:
            (_, width), (_, names), *content = content[flags & 0xFF == _OBJECT :]
            fields = len(names) // struct.unpack(f"{order}I", width)[0]
        fits = count * fields == len(content) and count <= max(len(content), 1)
        plain = all([_is_plain(*element, order) for element in content])  # noqa: C419 (each is checked)
    else:
        fits, plain = len(content) == 1 + bool(flags & _COMPLEX), True
        for code, values in content:
            fits = (
                fits
                and code in _ITEM_BYTES
                and count * _ITEM_BYTES[code] <= max(len(values), flags & 0xFF == _CHAR)
            )
    if not fits or max(sizes) > max(len(body), 1_000_000):
        raise ValueError(f"an array of shape {sizes} does not match its {len(body):,} bytes")
    return plain
