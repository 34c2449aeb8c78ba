"""Amounts as people say them."""

from nutrispec.errors import InputError

MAX_GRAMS = 100_000


def check_grams(grams: float) -> None:
    if not 0 < grams <= MAX_GRAMS:
        raise InputError(
            f"A portion must weigh more than 0 and at most {MAX_GRAMS:,} grams; found {grams:g}."
        )
