"""A package's public names, which type checkers see at once and Python imports on first use.

The command starts quickly that way, and prediction never imports what only training needs.
"""

import ast
import importlib
import sys
from collections.abc import Callable
from functools import cache
from typing import Any


def on_first_use(package: str) -> Callable[[str], Any]:
    """A `__getattr__` for the names that the package's `__init__.py` imports under `if TYPE_CHECKING`."""

    def find(name: str) -> Any:
        if (module := _homes(package).get(name)) is None:
            raise AttributeError(f"module '{package}' has no attribute '{name}'")
        value = getattr(importlib.import_module(module), name)
        setattr(sys.modules[package], name, value)
        return value

    return find


@cache
def _homes(package: str) -> dict[str, str]:
    """The module of each imported name."""
    loader: Any = sys.modules[package].__loader__
    imports = (
        node for node in ast.walk(ast.parse(loader.get_source(package))) if isinstance(node, ast.ImportFrom)
    )
    return {alias.name: str(node.module) for node in imports for alias in node.names}
