"""Training a model from the user's files and choices."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from nutrispec.errors import listing
from nutrispec.model import (
    ImageInput,
    Model,
    Plan,
    Provenance,
    check_options,
    find_method,
    fit_model,
    kind_of,
    read_training_data,
)
from nutrispec.progress import note
from nutrispec.samples import Captures, with_subsets

if TYPE_CHECKING:
    from pathlib import Path

    from nutrispec.imaging.translator import Translator
    from nutrispec.model import Data, Table
    from nutrispec.readers import Wavelengths


def train(
    data: Data,
    *,
    method: str = "auto",
    targets: str | Sequence[str] = (),
    label: str | None = None,
    group: str | None = None,
    batch: str | None = None,
    known: str | None = None,
    by: str | Sequence[str] = (),
    nutrients: Mapping[str, str | float] | None = None,
    basis: str | None = None,
    carbohydrate: str | None = None,
    coverage: float = 0.9,
    seed: int = 0,
    ranges: Sequence[tuple[float, float]] = (),
    exclude: str | Sequence[str] = (),
    signal: str | None = None,
    x_unit: str | None = None,
    wavelengths: Wavelengths | None = None,
    references: Table | None = None,
    bands: Sequence[float] | None = None,
    translator: Translator | str | Path | None = None,
    white: Data | None = None,
    dark: Data | None = None,
    flat: Data | None = None,
    register: bool = False,
    options: Mapping[str, Any] | None = None,
) -> Model:
    """Train a model on spectra or images, and calibrate its intervals and refusals.

    Parameters
    ----------
    data : path, list of paths, DataFrame, Spectra or Captures
        Spectra with lab values, or a manifest or folder of images.
    method : str, default "auto"
        How to estimate: see the page on methods.
    targets : str or sequence of str, optional
        The columns to predict. By default, every column that is named for a nutrient.
    label : str, optional
        A column of classes to learn, beside any `targets`. For spectra, one class gives a conformity model.
    group : str, optional
        The column of physical samples. By default, replicates are found from the ids and the measurements.
    batch : str, optional
        The column of days, lots or instruments, so that intervals hold for the next one. By default it is
        found by its name; "none" uses no batches.
    known : str, optional
        For images, the column of a quantity that is given at prediction too, such as the weight from a scale.
    by : str or sequence of str, optional
        Columns whose values, such as foods or instruments, are each scored on their own. By default such
        columns are found; "none" uses none.
    nutrients : mapping of str to str or float, optional
        The column of a nutrient, or its constant amount in grams, such as ``{"carbohydrate": 0}``.
    basis : {"as-is", "dry", "portion", "volume"}, optional
        What the amounts are per, where the column names do not say.
    carbohydrate : {"total", "available"}, optional
        Whether carbohydrate includes fibre (total) or not (available).
    coverage : float, default 0.9
        The share of lab values that the intervals should hold, from 0.5 to under 1.
    seed : int, default 0
        For folds and networks.
    ranges : sequence of (float, float), optional
        Use only these wavelengths, in nm.
    exclude : str or sequence of str, optional
        The ids of samples to leave out.
    signal, x_unit, wavelengths, references : optional
        How to read `data`, and a lab sheet to join to it: see `read`.
    bands : sequence of float, optional
        For images, the extra bands to use, in nm. By default all, and ``()`` for RGB alone.
    translator : Translator or path, optional
        Predicts those bands from RGB, so that the model needs only photos.
    white, dark, flat : path or images, optional
        A rig's reference images, each a manifest or a stack like the foods' own. The model stores the
        correction, and applies it to all that it predicts.
    register : bool, default False
        Find how each band lies against the photo, and move it into place. The model stores that too.
    options : mapping, optional
        The method's own settings, such as ``{"max_components": 10}``.

    Returns
    -------
    Model

    Raises
    ------
    InputError
        If the data cannot be used. The message gives the place and what to do.

    Examples
    --------
    >>> model = nutrispec.train("scans.csv", nutrients={"carbohydrate": 0})
    >>> model.save("model.nsm")
    """
    plan = Plan.of(locals())
    if isinstance(data, Iterator) and not hasattr(data, "read"):  # such as Path.glob, which runs only once
        data = list(data)
    samples, references = read_training_data(data, plan)
    references = with_subsets(references, samples, by)
    check_options([find_method(kind_of(samples), plan.method, bool(references.classes))], plan.options)
    files = (plan.references, plan.wavelengths, plan.translator, plan.white, plan.dark, plan.flat)
    provenance = Provenance.of(samples, data, *files)
    model = replace(fit_model(samples, references, plan), provenance=provenance)
    assert model.record is not None
    for action, rows in model.record.findings.groupby("action", sort=False):
        note(f"Doubtful, and {action}: id {listing(rows.id.unique(), 30)}. The report says why.")
    translator = model.inputs.translator if isinstance(model.inputs, ImageInput) else None
    if (
        translator is not None
        and isinstance(samples, Captures)
        and (seen := translator.has_seen(samples).sum())
    ):
        note(f"The translator was trained on {seen} of these photos, so the held-out scores can flatter.")
    if model.withheld:
        note(f"No better than the mean out of fold, so withheld from predictions: {listing(model.withheld)}.")
    return model
