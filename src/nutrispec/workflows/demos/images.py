"""The demonstration on the simulated LED rig."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from nutrispec.datasets import simulate_rig, write_rig
from nutrispec.errors import require
from nutrispec.model import Model
from nutrispec.workflows.evaluation import Evaluation
from nutrispec.workflows.evaluation.evaluate import evaluate
from nutrispec.workflows.train import train

REMARK = "Data: a simulated LED rig. It shows how the tool works, and is no evidence of accuracy."
_PORTIONS = 14  # of each food
_TESTED = 4  # of those


@dataclass(frozen=True, eq=False)
class ImageDemo:
    manifest: Path
    evaluation: Evaluation  # RGB, real bands and predicted bands on the test portions
    model: Model  # with real bands, trained on the other portions


def run(folder: Path) -> ImageDemo:
    """Write the rig's images under `folder`, compare the three kinds of input, and train a model."""
    require("torch", "deep")
    rig = simulate_rig(_PORTIONS, views=2, size=32)
    tested = rig.table["group"].str.rpartition("-")[2].astype(int).to_numpy() <= _TESTED
    rig = replace(rig, table=rig.table.assign(split=np.where(tested, "test", "train")))
    choices: dict[str, Any] = {
        "method": "cnn",
        "label": "label",
        "targets": ["energy_kcal"],
        "options": {"size": 32, "members": 2, "batch_size": 16},
    }
    manifest = write_rig(rig, folder / "rig")
    return ImageDemo(manifest, evaluate(rig, fold_column="split", **choices), train(rig[~tested], **choices))
