"""The steps from format 1 to format 2 for image models and translators."""

from collections.abc import Callable

from nutrispec.storage.tree import Node

IMAGE_STEPS: dict[str, Callable[[Node], None]] = {}
