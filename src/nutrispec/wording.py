"""How a message names a setting: by its keyword in Python, its option in the command, its field on the page."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

Interface = Literal["python", "command", "service"]

_interface: ContextVar[Interface] = ContextVar("interface", default="python")
# Keywords whose option is not simply the keyword with hyphens.
_OPTIONS = {
    "targets": "target",
    "nutrients": "nutrient",
    "ranges": "range",
    "options": "option",
    "methods": "method",
}


def interface() -> Interface:
    """The interface through which the current call came."""
    return _interface.get()


@contextmanager
def speaking(name: Interface) -> Iterator[None]:
    """Word the messages of this block for one interface."""
    token = _interface.set(name)
    try:
        yield
    finally:
        _interface.reset(token)


def option(keyword: str, value: object = None) -> str:
    """A setting as the user would type it. Call it when the message is made, never at import.

    `option("x_unit", "nm")` is `x_unit='nm'` in Python, `--x-unit nm` in the command, and
    `'nm' in the x unit field` in the service. True is a flag, and a list or a mapping repeats the option.
    """
    if interface() == "python":
        return f"`{keyword}`" if value is None else f"{keyword}={value!r}"
    if interface() == "service":
        field = f"the {keyword.replace('_', ' ')} field"
        return field if value is None or value is True else f"{value!r} in {field}"
    flag = "--" + _OPTIONS.get(keyword, keyword).replace("_", "-")
    if value is None or value is True:
        return flag
    if isinstance(value, Mapping):
        value = [f"{name}={item}" for name, item in value.items()]
    return " ".join(f"{flag} {item}" for item in (value if isinstance(value, list) else [value]))


def command(name: str) -> str:
    """A job as the user would start it: `nutrispec.transfer` in Python, `nutrispec transfer` elsewhere."""
    return f"`nutrispec{'.' if interface() == 'python' else ' '}{name}`"
