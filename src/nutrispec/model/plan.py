"""The user's choices for one training."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from nutrispec.errors import InputError, listing
from nutrispec.model.data import read
from nutrispec.progress import note
from nutrispec.readers import Wavelengths
from nutrispec.samples import Captures, References, Samples, Spectra, find_references, read_known
from nutrispec.wording import option


@dataclass(frozen=True, kw_only=True)
class Plan:
    """Each field is a keyword of `train` and `evaluate`, and an option of those commands."""

    method: str = "auto"
    targets: Sequence[str] = ()
    label: str | None = None
    group: str | None = None
    batch: str | None = None  # the day, lot or instrument; found by its name by default; "none" for none
    known: str | None = None  # for images: the column of a quantity that is given at prediction too
    nutrients: Mapping[str, str | float] = field(default_factory=dict)
    basis: str | None = None
    carbohydrate: str | None = None  # "total" includes fibre, "available" does not
    coverage: float = 0.9
    seed: int = 0
    ranges: Sequence[tuple[float, float]] = ()  # nm
    exclude: Sequence[str] = ()  # ids
    signal: str | None = None
    x_unit: str | None = None
    wavelengths: Wavelengths | None = None  # of numbered or headerless columns
    references: Any = None  # a lab sheet to join
    bands: Sequence[float] | None = None  # nm, for images; all by default, and () for RGB alone
    translator: Any = None  # a Translator or its file, to predict the bands from RGB
    white: Any = None  # these three are a rig's reference images
    dark: Any = None
    flat: Any = None
    register: bool = False
    options: Mapping[str, Any] = field(default_factory=dict)  # the method's own settings

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Plan:
        """From a function's own arguments. Those that are None, or are not fields, are passed over."""
        names = {one.name for one in fields(cls)}
        return cls(**{name: value for name, value in keywords.items() if name in names and value is not None})

    def __post_init__(self) -> None:
        if not 0.5 <= self.coverage < 1:
            raise InputError(
                f"Coverage is a share from 0.5 to under 1, such as 0.9; found {self.coverage:g}."
            )
        if self.seed < 0:
            raise InputError(f"The seed must be 0 or more; found {self.seed}.")
        for name in ("targets", "exclude"):
            if isinstance(getattr(self, name), str):
                object.__setattr__(self, name, (getattr(self, name),))


def kind_of(samples: Samples) -> str:
    return "spectra" if isinstance(samples, Spectra) else "images"


def read_training_data(data: Any, plan: Plan) -> tuple[Samples, References]:
    """The rows to learn from, with their lab values, labels and groups."""
    samples = read(
        data,
        signal=plan.signal,
        x_unit=plan.x_unit,
        wavelengths=plan.wavelengths,
        references=plan.references,
        strict=not plan.exclude,
    )
    excluded = {str(name) for name in plan.exclude}
    if unknown := excluded - set(samples.ids):
        raise InputError(
            f"{samples.source} has no id {listing(sorted(unknown))}. Its ids: {listing(samples.ids, 4)}."
        )
    if excluded:
        kept = np.array([name not in excluded for name in samples.ids])
        note(f"Left out {(~kept).sum()} rows by id.")
        samples = samples[kept]
    if not len(samples):
        raise InputError("There are no rows to train on.")
    if plan.known is not None:
        samples = _with_known_problems(samples, plan, plan.known)
    if (broken := np.flatnonzero(samples.problems != "")).size:
        row, others = broken[0], f" ({len(broken) - 1} more rows have problems)" if len(broken) > 1 else ""
        raise InputError(
            f"{samples.places[row]}: {samples.problems[row].rstrip('.')}{others}. "
            f"Correct it, or leave it out with {option('exclude', [samples.ids[row]])}."
        )
    references = find_references(
        samples if plan.known is None else _without_column(samples, plan.known),
        plan.targets,
        plan.label,
        plan.group,
        plan.nutrients,
        plan.basis,
        plan.carbohydrate,
        plan.batch,
    )
    if plan.known is not None and not references.panel.targets:
        raise InputError(
            f"{option('known')} helps to estimate quantities, and there are none. Name one with {option('targets')}."
        )
    return _corrected(samples, plan), references


def _corrected(samples: Samples, plan: Plan) -> Samples:
    """Images as the rig's corrections leave them. These use no lab value or label, so all folds share them."""
    given = [name for name in ("white", "dark", "flat") if getattr(plan, name) is not None]
    given += ["register"] * plan.register
    if not given:
        return samples
    if not isinstance(samples, Captures):
        raise InputError(f"{option(given[0])} is for images, but {samples.source} holds spectra.")
    if plan.translator is not None:
        raise InputError(
            f"A translator takes photos as the camera gives them. Leave out {option(given[0])} or "
            f"{option('translator')}."
        )
    from nutrispec.model.rig_references import corrected
    from nutrispec.model.translators import choose_bands

    captures = replace(samples, bands=choose_bands(samples, plan.bands, None)[0])
    return corrected(captures, plan.white, plan.dark, plan.flat, plan.register)


def _with_known_problems(samples: Samples, plan: Plan, known: str) -> Samples:
    """Rows that lack the known quantity are left out, and one with an impossible value gets a problem."""
    if isinstance(samples, Spectra):
        raise InputError(f"{option('known')} is for photos. No method for spectra can use it: leave it out.")
    if not isinstance(known, str):
        raise InputError(f"{option('known')} takes the name of one column, such as 'mass_g'.")
    column = samples.column_name(known)
    named = [*plan.targets, *plan.nutrients.values(), plan.label, plan.group, plan.batch]
    if column in [samples.find_column(name) for name in named if isinstance(name, str)]:
        raise InputError(
            f"'{column}' is given with {option('known')}, so it cannot also be a target, label, group or batch."
        )
    values, problems = read_known(samples, column)
    if len(np.unique(values[values > 0])) < 2:
        raise InputError(
            f"{samples.source}, column '{column}': {option('known')} needs numbers above 0 that vary."
        )
    empty = samples.column(column) == ""
    if empty.any():
        note(f"Left out, as they have no {column}: {listing(samples.ids[empty])}.")
    return replace(samples, problems=np.where(samples.problems == "", problems, samples.problems))[~empty]


def _without_column(samples: Samples, name: str) -> Samples:
    return replace(samples, table=samples.table.drop(columns=samples.column_name(name)))
