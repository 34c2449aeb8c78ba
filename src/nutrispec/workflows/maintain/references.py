"""A rig's model with new reference images, for the day's light."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from nutrispec.errors import InputError, listing
from nutrispec.model import ImageInput, Model, Provenance, as_model, given_references, read_shading
from nutrispec.wording import option

if TYPE_CHECKING:
    from pathlib import Path

    from nutrispec.model import Data


def with_references(
    model: Model | str | Path,
    *,
    white: Data | None = None,
    dark: Data | None = None,
    flat: Data | None = None,
) -> Model:
    """Replace the reference images of a rig's model, as after its LEDs have aged. Nothing is trained again.

    Parameters
    ----------
    model : Model or path
        A model of images that was trained with references.
    white, dark, flat : path or images, optional
        The same kinds as in training, of the same surfaces: see `train`.

    Returns
    -------
    Model
        With its own identity, and the old model as its parent.

    Raises
    ------
    InputError
        If the model was trained with other kinds of reference, or one of these cannot be used.
    """
    model = as_model(model)
    correction = model.inputs.correction if isinstance(model.inputs, ImageInput) else None
    if correction is None or correction.shading is None:
        raise InputError(
            "This model was not trained on images with white, dark or flat references, so it takes none. "
            f"Leave them out, or train again with {option('white')}."
        )
    references = given_references(white, dark, flat)
    if set(references) != set(correction.shading.references):
        raise InputError(
            f"This model was trained with {listing(map(option, correction.shading.references))}. Give those "
            "again and no others, or none to use the stored ones."
        )
    shading = read_shading(references, correction.bands, correction.shading.shape)
    assert isinstance(model.inputs, ImageInput)
    inputs = replace(model.inputs, correction=replace(correction, shading=shading))
    provenance = Provenance.of(None, *references.values(), action="corrected", parent=model)
    return replace(model, inputs=inputs, provenance=provenance)
