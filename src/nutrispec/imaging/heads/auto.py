"""The default for images: a frozen pretrained encoder, read at five depths, with small regularised heads.

Extra bands are used for the class or a target only where they clearly lower its held-out error.
"""

from dataclasses import dataclass

from nutrispec.imaging.encoder.frozen import OUTPUTS, SIGLIP
from nutrispec.imaging.heads.training import fit_heads
from nutrispec.method.contract import Fit, Task


@dataclass(frozen=True)
class Settings:
    encoder: str = SIGLIP  # a name on the Hugging Face hub, or a folder


def fit(task: Task, settings: Settings) -> Fit:
    return fit_heads(task, settings.encoder, OUTPUTS, task.x.bands)
