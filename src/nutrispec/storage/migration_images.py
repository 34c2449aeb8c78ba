"""The steps from format 1 to format 2 for image models and translators.

The numbers are the values that format 1 left in the source, so they never change.
"""

from collections.abc import Callable

from nutrispec.storage.tree import Node


def _head(node: Node) -> None:
    node.fields |= {"foods": None, "photo_weight": 1.0}


def _quantities(node: Node) -> None:
    node.fields["kernel_width"] = 4.0


def _spread(node: Node) -> None:
    node.fields["floors"] = (0.05, 0.01, 0.1)


def _translator(node: Node) -> None:
    node.fields["detail"] = Node("guided-filter", {"window": 5, "ridge": 1e-4})


def _viewer(node: Node) -> None:
    settings = {"grid": 32, "dark": 0.01, "middle_sharpness": 6.0, "bright_power": 4}
    node.fields["statistics"] = Node("channel-statistics", settings)


IMAGE_STEPS: dict[str, Callable[[Node], None]] = {
    "image-head": _head,
    "image-quantities": _quantities,
    "image-spread": _spread,
    "image-viewer": _viewer,
    "translator": _translator,
}
