"""The columns that divide the rows into foods, instruments or batches, each of which is scored on its own."""

import re
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from nutrispec.errors import InputError
from nutrispec.samples.base import Samples
from nutrispec.samples.batches import Batches, divides, is_batch_column, read_batches
from nutrispec.samples.references import References
from nutrispec.wording import option

_MOST_SUBSETS = 1000  # of one column: nobody reads more, and a column of ids would take minutes
_MOST_UNNAMED = 12  # values of a column whose name says nothing; more are probably notes or codes
_MOST_COLUMNS = 4  # of those found by default, to keep the report short

_FOOD = re.compile(
    r"(?<![a-z])(food|produ[ck]t|produit|crop|grain|cereal|commodity|species|variety|cultivar|matrix|material"
    r"|category|class|label|type|dish|sorte|aliment)"
)
_NO_PROPERTY = re.compile(
    r"(?<![a-z])(fold|split|(sub)?set|partition|rep(licate)?|path|file|rgb|band|unit)(?![a-z])"
)


def with_subsets(references: References, samples: Samples, by: str | Sequence[str] = ()) -> References:
    """With the named columns as `subsets`, or by default those of foods, batches and other few names."""
    names = [by] if isinstance(by, str) else list(by)
    if [name.strip().casefold() for name in names] == ["none"]:
        return references
    found = [_named(samples, name) for name in names] or _usual(samples, references)
    columns = {one.column: pd.Categorical.from_codes(one.codes, one.names) for one in found}
    return replace(references, subsets=pd.DataFrame(columns)) if columns else references


def _named(samples: Samples, name: str) -> Batches:
    found = read_batches(samples, samples.column_name(name))
    if len(found.names) > _MOST_SUBSETS:
        raise InputError(
            f"{samples.source}: '{found.column}' has {len(found.names):,} values, and {option('by')} takes at most "
            f"{_MOST_SUBSETS:,}. Name a column of foods, instruments or batches."
        )
    return found


def _usual(samples: Samples, references: References) -> list[Batches]:
    """Foods first, then batches, then the rest. Of columns that divide the rows alike, the first is kept."""
    names = [n for n in samples.table.columns if n not in references.panel.names]
    names = [n for n in names if not _NO_PROPERTY.search(n.casefold())]
    foods = [n for n in names if _FOOD.search(n.casefold()) and not _has_decimals(samples, n)]
    batches = [n for n in names if n == references.batch_column or is_batch_column(samples, n)]
    others = [n for n in names if _has_few_words(samples, n)]
    found: dict[bytes, Batches] = {}
    for name in dict.fromkeys(foods + batches + others):
        one = read_batches(samples, name)
        if len(one.names) <= _MOST_SUBSETS and divides(one, references.groups):
            found.setdefault(pd.factorize(one.codes)[0].tobytes(), one)
    if references.labels is not None and not references.panel.targets:  # the confusion matrix shows that one
        found.pop(pd.factorize(references.labels)[0].tobytes(), None)
    return list(found.values())[:_MOST_COLUMNS]


def _has_decimals(samples: Samples, name: str) -> bool:
    return any(re.fullmatch(r"-?\d*\.\d+", cell) for cell in pd.unique(samples.column(name)))


def _has_few_words(samples: Samples, name: str) -> bool:
    cells = pd.unique(samples.column(name))
    return len(cells) <= _MOST_UNNAMED and all(re.search(r"[^\W\d]", cell) for cell in cells if cell)
