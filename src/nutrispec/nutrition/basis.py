"""What amounts are per."""

from enum import StrEnum


class Basis(StrEnum):
    """A model file stores the value. Tables show `text`, and logs keep it, so that too is a format."""

    AS_IS = "as-is"
    DRY = "dry"
    PORTION = "portion"
    VOLUME = "volume"
    NONE = "none"  # no target is an amount in food: pH, ppm, a score

    @property
    def text(self) -> str:
        return _TEXTS[self]

    @classmethod
    def of_text(cls, text: str) -> "Basis":
        return next((basis for basis in cls if basis.text == text), cls.NONE)


_TEXTS = {
    Basis.AS_IS: "per 100 g as is",
    Basis.DRY: "per 100 g dry matter",
    Basis.PORTION: "per portion",
    Basis.VOLUME: "per 100 ml",
    Basis.NONE: "as measured",
}
