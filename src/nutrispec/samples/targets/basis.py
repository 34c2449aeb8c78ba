"""What the amounts of a panel are per."""

from nutrispec.errors import InputError, listing
from nutrispec.nutrition import DRY_MATTER, Basis, Column, parse_basis
from nutrispec.progress import note
from nutrispec.samples.base import Samples
from nutrispec.samples.spectra import Spectra
from nutrispec.wording import option


def choose_basis(samples: Samples, columns: dict[str, Column], given: str | None) -> Basis:
    """The given basis, or the one that the names state; or else per 100 g for spectra and per portion for images."""
    assumed = Basis.AS_IS if isinstance(samples, Spectra) else Basis.PORTION
    amounts = {name: column for name, column in columns.items() if _is_amount(column)}
    shares = [name for name, column in amounts.items() if column.share]
    if given is not None:
        basis = parse_basis(given)
        if basis is Basis.PORTION and shares:
            raise InputError(
                f"{samples.source}: by its name, '{shares[0]}' is a share of the food, not an amount per portion. "
                f"Rename the column, or leave out {option('basis')}."
            )
        return basis
    if columns and not amounts and all(column.nutrient != "mass" for column in columns.values()):
        return Basis.NONE

    # Water is given for the fresh food, whatever the basis of the rest.
    solids = {name: c for name, c in amounts.items() if c.nutrient not in ("water", DRY_MATTER)} or amounts
    stated = {name: column.basis for name, column in solids.items() if column.basis}
    if shares and Basis.DRY not in stated.values():
        stated = {
            name: Basis.AS_IS for name in shares if name in solids and solids[name].unit != "% vol"
        } | stated
    if shares and assumed is Basis.PORTION:
        stated = {
            name: assumed for name, c in solids.items() if c.nutrient and c.unit and not c.share
        } | stated
    if len(set(stated.values())) > 1:
        bases = listing(f"{name}: {basis.text}" for name, basis in stated.items())
        raise InputError(
            f"{samples.source}: the targets differ in basis ({bases}). Train one model for each basis with "
            f"{option('targets')}, or state one with {option('basis')}."
        )
    basis = next(iter(stated.values()), Basis.AS_IS if shares else assumed)
    named = any(column.basis for column in solids.values())
    if amounts and not named:
        note(f"Values are taken as {basis.text}. State another basis with {option('basis')}.")
    elif unnamed := [name for name, column in solids.items() if not column.basis]:
        note(f"Taken as {basis.text}, like the others: {listing(unnamed)}. Train them apart if they are not.")
    return basis


def _is_amount(column: Column) -> bool:
    """A nutrient, or anything else that is per 100 g or per portion. pH, ppm and a count are not."""
    if column.nutrient:
        return column.nutrient != "mass"
    return "/" not in column.unit and bool(column.share or column.basis or column.unit)
