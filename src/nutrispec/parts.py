"""The pieces that a model file may hold."""

from typing import Any, ClassVar


class Part:
    """A frozen dataclass that a model file stores field by field, under a name that never changes.

    Fields may hold None, booleans, numbers, text, NumPy arrays of numbers, bytes (an ONNX graph), other
    parts, and tuples or text-keyed dicts of those. The name and the field names are the file format.
    """

    known: ClassVar[dict[str, type["Part"]]] = {}
    stored_as: ClassVar[str]

    def __init_subclass__(cls, name: str, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls.stored_as = name
        Part.known[name] = cls
