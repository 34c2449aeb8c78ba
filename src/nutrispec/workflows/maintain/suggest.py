"""Which scans to send to the lab."""

from __future__ import annotations

import math
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from nutrispec.errors import InputError, listing
from nutrispec.model import Model, as_model, read
from nutrispec.numerics import even_sample, principal_axes, row_blocks
from nutrispec.progress import note
from nutrispec.readers import Wavelengths
from nutrispec.samples import Spectra, find_groups
from nutrispec.spectral import with_snv
from nutrispec.trust import Survey, Verdict, diagnose
from nutrispec.wording import command, option

if TYPE_CHECKING:
    from nutrispec.model import Data

_COMPONENTS = 20  # more than a food's spectra have above their noise
_FLOOR = 0.03  # of the first component's size; smaller ones are lifted no further, since noise lives there
_MOST_ROWS = 2000  # that the components and the test for faults are learned from
_FAULTY = 25.0  # times the residual that three scans in four stay under
_FAR = 5.0  # times a limit of the model's guard; a nearer scan is more likely a rare sample than a fault
_FEWEST_FOR_FAULTS = 10  # two scans for each of five folds


def suggest(
    data: Data,
    *,
    count: int,
    model: Model | str | Path | None = None,
    group: str | None = None,
    signal: str | None = None,
    x_unit: str | None = None,
    wavelengths: Wavelengths | None = None,
) -> pd.DataFrame:
    """Choose which scanned samples to send to the lab.

    Without a model this is the Kennard-Stone order (Technometrics 11, 1969). With one, each distance is weighted
    by how unsure the model is of that sample. Replicates count as one sample, and faulty scans are passed over.

    Parameters
    ----------
    data : path, list of paths, DataFrame or Spectra
        The scans to choose among.
    count : int
        How many samples the lab will analyse.
    model : Model or path, optional
        Choose what would improve this model most.
    group : str, optional
        The column of physical samples.
    signal, x_unit, wavelengths : optional
        How to read `data`: see `read`.

    Returns
    -------
    DataFrame
        One row a sample, the most useful first, so that the first few are also the best few.
    """
    if count < 1:
        raise InputError(f"{option('count')} must be 1 or more; found {count}.")
    scans = read(data, signal=signal, x_unit=x_unit, wavelengths=wavelengths)
    if not isinstance(scans, Spectra):
        raise InputError(f"{scans.source} holds images, but {command('suggest')} chooses among spectra.")
    if model is None:
        x = scans.values
        need = np.ones(len(scans))
        usable = scans.problems == ""
    else:
        x, need, usable = _need(as_model(model), scans)
    usable[usable] = ~_faulty(x[usable])
    if not usable.all():
        note(
            f"Passed over {(~usable).sum()} scans that look faulty; repeat them: {listing(scans.ids[~usable])}."
        )
    if not usable.any():
        raise InputError(
            f"{scans.source} has no usable scan. Check it with {command('inspect')}, and check {option('signal')}."
        )
    scans = scans[usable]
    x = x[usable]
    need = need[usable]
    groups, grouping = find_groups(scans, group, [])
    _, first, sizes = np.unique(groups, return_index=True, return_counts=True)
    if count > len(first):
        raise InputError(
            f"{option('count')} is {count}, but {scans.source} has {len(first)} usable samples (by {grouping})."
        )
    means = pd.DataFrame(np.column_stack([_coordinates(x), need])).groupby(groups).mean().to_numpy()
    order, distances = kennard_stone(means[:, :-1], count, None if model is None else means[:, -1])
    rows = first[order]
    table = {"rank": np.arange(1, count + 1), "id": scans.ids[rows]}
    if group is not None:
        table["group"] = scans.column(group)[rows]
    table |= {"scans": sizes[order], "distance": distances}
    if model is not None:
        table["need"] = means[order, -1]
    return pd.DataFrame(table | {"place": scans.places[rows]})


def kennard_stone(
    points: np.ndarray, count: int, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Rows in order of choice, and each one's distance from the nearest earlier one (the first: from the centre).

    It starts with the two rows farthest apart or, with `weights`, the row of greatest weighted distance.
    """
    nearest = np.linalg.norm(points - points.mean(axis=0), axis=1)
    row = _end_of_diameter(points, nearest) if weights is None else int(np.argmax(weights * nearest))
    order = [row]
    distances = [nearest[row]]
    nearest = np.full(len(points), np.inf)
    while len(order) < count:
        nearest = np.minimum(nearest, np.linalg.norm(points - points[row], axis=1))
        nearest[row] = -1
        order.append(row := int(np.argmax(nearest if weights is None else weights * nearest)))
        distances.append(nearest[row])
    return np.array(order), np.array(distances)


def _end_of_diameter(points: np.ndarray, radii: np.ndarray) -> int:
    """From the rim inward, until no pair of the remaining rows could be farther apart."""
    best = -1.0
    end = 0
    for row in np.argsort(-radii, kind="stable")[:_MOST_ROWS]:
        if 2 * radii[row] < best:
            break
        reach = np.linalg.norm(points[radii >= best - radii[row]] - points[row], axis=1).max(initial=0)
        if reach > best:
            best = reach
            end = int(row)
    return end


def _need(model: Model, scans: Spectra) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The scans as the model reads them, how much it needs each (1 is usual), and which are sound."""
    x, _ = model.inputs.prepare(scans)
    assessment, _ = model.judge(scans)
    assert isinstance(x, np.ndarray)
    usable = assessment.verdict != Verdict.UNREADABLE
    far = usable & (assessment.novelty.max(axis=1) > _FAR)
    causes = diagnose(x[far], model.trust.novelty, scans.signal)
    if (causes != "").sum() > len(scans) / 2:  # the instrument, then, and not single scans
        note(f"To the model, the usual scan here {pd.Series(causes[causes != '']).mode()[0]}.")
    else:
        usable[far] = causes == ""
    return x, assessment.uncertainty * np.maximum(assessment.novelty.max(axis=1), 1), usable


def _faulty(x: np.ndarray) -> np.ndarray:
    """Flat scans, and those that no mix of the others comes near. Distance alone would choose these first."""
    faulty = np.ptp(x, axis=1) == 0
    if len(x) >= _FEWEST_FOR_FAULTS and np.ptp(x, axis=0).any():
        for part in np.array_split(np.arange(len(x)), math.ceil(len(x) / _MOST_ROWS)):  # of equal size
            residuals = Survey.of(x[part], np.arange(len(part)) % 5, spectral=False).guard()[1][:, 0]
            faulty[part] |= residuals > _FAULTY * np.quantile(residuals, 0.75) + 1e-3
    return faulty


def _coordinates(x: np.ndarray) -> np.ndarray:
    """Principal components of the spectra and their SNV, partly whitened, so that scatter does not rule."""
    some = with_snv(x[even_sample(len(x), _MOST_ROWS)])
    centre = some.mean(axis=0)
    scales = np.repeat([1 / (half.std() or 1) for half in np.split(some - centre, 2, axis=1)], x.shape[1])
    sizes, axes = (part[..., :_COMPONENTS] for part in principal_axes((some - centre) * scales))
    projection = scales[:, None] * axes * np.sqrt(len(some)) / np.hypot(sizes, _FLOOR * sizes[:1])
    return np.vstack([(with_snv(x[rows]) - centre) @ projection for rows in row_blocks(len(x), _MOST_ROWS)])
