"""The comparator `encoder`: a pretrained network's final embedding of the RGB image, with a small head.

With the default ResNet it stands for the "ResNet152+ANN" that the multispectral paper compares itself with.
"""

from dataclasses import dataclass

from nutrispec.imaging.heads.training import fit_heads
from nutrispec.imaging.heads.views import POOLED
from nutrispec.method import Fit, Task


@dataclass(frozen=True)
class Settings:
    encoder: str = "microsoft/resnet-50"  # a name on the Hugging Face hub, or a folder


def fit(task: Task, settings: Settings) -> Fit:
    return fit_heads(task, settings.encoder, (POOLED,), ())
