"""The one error that users are meant to see."""

import difflib
import importlib
import math
from collections.abc import Iterable
from types import ModuleType


class InputError(ValueError):
    """Input that cannot be used. The message gives the place, what was found and what to do."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"This needs {module.partition('.')[0]}, from the '{extra}' extra. "
            f'In the nutrispec folder, run: pip install ".[{extra}]"'
        ) from error


def check_range(name: str, value: float | None, lowest: float, highest: float = math.inf) -> None:
    """Refuse a method's option that is given, and is no finite number within these limits."""
    if value is not None and not (math.isfinite(value) and lowest <= value <= highest):
        wanted = f"of {lowest:g} or more" if highest == math.inf else f"from {lowest:g} to {highest:,}"
        raise InputError(f"The option {name} is {value}. Give a number {wanted}.")


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or lists the first few."""
    by_case = {choice.casefold(): choice for choice in known}
    if near := difflib.get_close_matches(name.casefold(), by_case, n=1, cutoff=0.5):
        return f"Did you mean '{by_case[near[0]]}'?"
    return f"Choose from: {listing(by_case.values(), 12)}." if by_case else "There are none to choose from."


def listing(names: Iterable[object], most: int = 8) -> str:
    """The first few names, and how many more there are."""
    texts = [str(name) for name in names]
    more = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more
