"""The fields of forms and queries. None that is sent is dropped in silence for a later one."""

from __future__ import annotations

from fastapi import Request
from starlette.datastructures import ImmutableMultiDict

from nutrispec.errors import InputError
from nutrispec.readers import ReadOptions
from nutrispec.readers.tables import is_typed
from nutrispec.wording import option

_ONE_FOR_EACH_FILE = ("files", "grams", "food", "known")


async def refuse_repeats(request: Request) -> None:
    """A dependency of every route. Of a repeated field, FastAPI would take the last value."""
    _refuse_repeats_in(request.query_params)
    if request.method == "POST":
        _refuse_repeats_in(await request.form())


def _refuse_repeats_in(fields: ImmutableMultiDict[str, object]) -> None:
    first: dict[str, object] = {}
    for name, value in fields.multi_items():
        if first.setdefault(name, value) != value and name not in _ONE_FOR_EACH_FILE:
            raise InputError(
                f"There are several values in {option(name[:40])}, which holds for the whole request. "
                "Give one, or send a request for each."
            )


def for_each_file(name: str, values: list[str] | None, count: int) -> list[str | None]:
    """A value for each file, from one for all or one for each. A blank value is none."""
    given = [value.strip() or None for value in values or [""]]
    if len(given) not in (1, count):
        raise InputError(
            f"There are {len(given)} values in {option(name)} for {count} file{'s' * (count > 1)}. "
            "Give one for all, or one for each in their order."
        )
    return given if len(given) == count else given * count


def read_options(signal: str | None, x_unit: str | None, wavelengths: str | None) -> ReadOptions:
    """The readers would take any other text of wavelengths for the name of a file."""
    if wavelengths is not None and not is_typed(wavelengths):
        raise InputError(
            f"In {option('wavelengths')}, give the first and the last as in 850:1048, or list them all."
        )
    return ReadOptions(signal, x_unit, wavelengths)
