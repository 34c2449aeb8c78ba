"""From format 1 to format 2. No other code knows format 1.

Format 1 left some of prediction's constants in the source. The numbers here are the values that they had, so
they never change.
"""

from collections.abc import Callable

from nutrispec.storage.migration_images import IMAGE_STEPS
from nutrispec.storage.tree import Node, transform


def migrated(content: Node, version: int) -> Node:
    """The content of a file of any released version, as today's format has it."""
    return transform(content, _from_format_1) if version == 1 else content


def _from_format_1(node: Node) -> Node:
    if step := (_STEPS | IMAGE_STEPS).get(node.name):
        step(node)
    return node


def _difficulty(node: Node) -> None:
    node.fields |= {"prior_groups": 3.0, "local_share": 0.5, "residual_share": 0.2}


def _kernel_blend(node: Node) -> None:
    node.fields["disagreement_share"] = 0.1


def _panel(node: Node) -> None:
    codes = {"per 100 g as is": "as-is", "per 100 g dry matter": "dry", "per portion": "portion"}
    node.fields["basis"] = codes[node.fields["basis"]]


def _pls(node: Node) -> None:
    node.fields["leverage_weight"] = 3.0


def _novelty(node: Node) -> None:
    node.fields["contrast_weight"] = 4.0


# Each step changes one kind of node in place, after the nodes inside it.
_STEPS: dict[str, Callable[[Node], None]] = {
    "difficulty": _difficulty,
    "kernel-blend": _kernel_blend,
    "novelty": _novelty,
    "panel": _panel,
    "pls": _pls,
}
