"""What amounts are per."""

from enum import StrEnum


class Basis(StrEnum):
    """A model file stores the value. People are shown `text`, which is never compared."""

    AS_IS = "as-is"
    DRY = "dry"
    PORTION = "portion"

    @property
    def text(self) -> str:
        return _TEXTS[self]


_TEXTS = {Basis.AS_IS: "per 100 g as is", Basis.DRY: "per 100 g dry matter", Basis.PORTION: "per portion"}
