"""The day of each cell in a column of dates or timestamps, however they are spelled."""

import re

import pandas as pd

_CLOCK = re.compile(r"(?<=\d)(?:T|[ _,]+(?:at )?)\d{1,2}[:h]\d\d.*|(?<=\d{8})[T_ -]?\d{6}Z?$")
_DATE = re.compile(r"\d{1,4}([-/.]) ?\d{1,2}\1 ?\d{1,4}\.?|(19|20)\d{6}|(?=.*[^\W\d_]{3})\D*\d+\D+\d+")
_YEAR_LAST = re.compile(r"(\d{1,2})([-/.]) ?(\d{1,2})\2")
# Numbers that count time: the range that means 1982 to 2064, their unit, and their origin.
_COUNTED = [(3e4, 6e4, "D", "1899-12-30"), (4e8, 3e9, "s", "unix"), (4e11, 3e12, "ms", "unix")]


def as_days(cells: list[str]) -> list[str] | None:
    """Each cell's day in ISO form, or None unless every cell is a date."""
    numbers = pd.to_numeric(pd.Series(cells), errors="coerce")
    for lowest, highest, unit, origin in _COUNTED:
        if numbers.between(lowest, highest).all():
            return list(pd.to_datetime(numbers, unit=unit, origin=origin).dt.strftime("%Y-%m-%d"))
    dates = [_CLOCK.sub("", cell) for cell in cells]
    spellings = set(dates)
    if not all(_DATE.fullmatch(date) for date in spellings):
        return None
    month_first = _month_first(spellings)
    days = {}
    for date in spellings:
        day_first = bool(_YEAR_LAST.match(date)) and not month_first
        day = pd.to_datetime(date, format="mixed", dayfirst=day_first, errors="coerce")
        days[date] = date if pd.isna(day) else day.strftime("%Y-%m-%d")  # a month in another language
    return [days[date] for date in dates]


def _month_first(dates: set[str]) -> bool:
    """Whether some date, such as 3/25/2024, shows that months come first."""
    return any(int(match[3]) > 12 for date in dates if (match := _YEAR_LAST.match(date)))
