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


def _whitening(node: Node) -> None:
    node.fields |= {"total_variance": 10.0, "largest_score": 1e6}


def _model(node: Node) -> None:
    _fold_doubt_unit(node)
    validation = node.fields["validation"]
    validation["held_out"] = tuple(
        Node("scores", {name: value for name, value in row.items() if value is not None})
        for row in validation["held_out"]
    )
    node.fields["validation"] = Node("performance", validation)


def _fold_doubt_unit(model: Node) -> None:
    """A spectral network gave its doubt as a multiple of a threshold, which is now part of the trust's limit."""
    predictor = model.fields["predictor"]
    while predictor.name == "transferred":
        predictor = predictor.fields["old"]
    unit = predictor.fields.pop("doubt_unit", 1.0)
    trust = model.fields["trust"].fields
    if trust["doubt_limit"] is not None:
        trust["doubt_limit"] *= unit


# Each step changes one kind of node in place, after the nodes inside it.
_STEPS: dict[str, Callable[[Node], None]] = {
    "difficulty": _difficulty,
    "kernel-blend": _kernel_blend,
    "model": _model,
    "novelty": _novelty,
    "panel": _panel,
    "pls": _pls,
    "whitening": _whitening,
}
