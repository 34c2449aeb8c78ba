"""The default for images: a frozen pretrained encoder, read at five depths, with small regularised heads.

Extra bands are used for the class or a target only where they clearly lower its held-out error. Amounts
on mixed plates are also summed over regions, and learned by way of any lists of ingredients.
"""

from dataclasses import dataclass

import numpy as np

from nutrispec.imaging.encoder import OUTPUTS, SIGLIP
from nutrispec.imaging.heads.training import fit_heads
from nutrispec.method import Fit, Task
from nutrispec.samples import Captures, ingredient_amounts


@dataclass(frozen=True)
class Settings:
    encoder: str = SIGLIP  # a name on the Hugging Face hub, or a folder
    regions: bool | None = (
        None  # sum amounts over regions, with SigLIP; by default, where there are no classes
    )
    ingredients: str | None = None  # the column of their lists: "ingredients" by default, or "none"


def fit(task: Task, settings: Settings) -> Fit:
    regions = settings.regions
    if regions is None:  # a photo with a class shows one food, and the class then says most
        regions = settings.encoder.partition("@")[0] == SIGLIP and task.labels is None
    ingredients = _ingredients(task.x, settings.ingredients)
    return fit_heads(
        task, settings.encoder, OUTPUTS, task.x.bands, regions and bool(task.targets), ingredients
    )


def _ingredients(captures: Captures, column: str | None) -> np.ndarray | None:
    column = column or captures.find_column("ingredients")
    if column is None or column.casefold() == "none":
        return None
    return ingredient_amounts(captures.column(column))
