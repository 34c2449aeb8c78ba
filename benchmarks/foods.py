"""The food search and the meal logger.

    python benchmarks/foods.py names speed plates

`plates` needs the weighed plates of Nutrition5k under NUTRISPEC_DATA.
"""

import argparse
import re
import time
from pathlib import Path

import numpy as np
import pandas as pd
from data import DATA

from nutrispec.errors import InputError
from nutrispec.food.portions import split_words
from nutrispec.food.search import find_food
from nutrispec.food.usda import MAIN_NUTRIENTS
from nutrispec.workflows.foods import foods
from nutrispec.workflows.meal.items import Item
from nutrispec.workflows.meal.total import add_up

LISTS = sorted(Path(__file__).parent.glob("food_names_*.txt"))


def cases(path: Path) -> list[tuple[str, re.Pattern[str]]]:
    lines = (
        line.partition(" | ") for line in path.read_text(encoding="utf-8").splitlines() if line[0] != "#"
    )
    return [(words, re.compile(answer, re.IGNORECASE)) for words, _, answer in lines]


def taken(words: str) -> str | None:
    """The food that `meal` takes for these words without asking."""
    try:
        return find_food(split_words(words)[1]).name
    except InputError:
        return None


def names() -> None:
    for path in LISTS:
        rows = []
        for words, answer in cases(path):
            found = foods(words, limit=3)["food"].tolist()
            right = [bool(answer.search(name)) for name in found]
            logged = taken(words)
            is_wrong = logged is not None and not answer.search(logged)
            rows.append((any(right[:1]), any(right), logged is not None, is_wrong))
            if not any(right[:1]) or is_wrong:
                print(
                    f"  {'second or third' if any(right) else 'missed'}: {words}: {found}; meal takes {logged}"
                )
        counts = pd.DataFrame(rows, columns=["first", "in the first three", "meal takes", "wrongly"]).sum()
        print(f"{path.stem}, {len(rows)} names: {counts.to_dict()}")


def speed() -> None:
    times = []
    for words in ["a first serch", *(words for path in LISTS for words, _ in cases(path))]:
        start = time.process_time()
        foods(words)
        times.append(1000 * (time.process_time() - start))
    warm = times[1:]
    print(f"CPU ms: first search {times[0]:.0f}; median {np.median(warm):.1f}; slowest {max(warm):.1f}")


def plates() -> None:
    """Log each plate by its ingredients' own names and grams, against Nutrition5k's values for it."""
    table = pd.read_csv(DATA / "photos" / "plates" / "manifest.csv")
    listed = [[part.rpartition(":") for part in parts.split(";")] for parts in table["ingredients"]]
    words = {name for parts in listed for name, _, _ in parts}
    logged = {name: taken(name) for name in words}
    print(f"{sum(map(bool, logged.values()))} of {len(words)} ingredient names are taken without a question")
    chosen = {name: logged[name] or next(iter(foods(name)["food"]), None) for name in words}
    meals = [
        [Item(chosen[name], grams=float(grams)) for name, _, grams in parts if float(grams)]
        for parts in listed
    ]
    totals = pd.DataFrame([add_up(items, strict=False).iloc[-1] for items in meals], index=table.index)
    truth = table[totals["accepted"]]
    totals = totals[totals["accepted"]]
    print(
        f"{len(totals)} of {len(table)} plates have a total: {totals['precision'].value_counts().to_dict()}"
    )
    for name in MAIN_NUTRIENTS:
        error = (totals[name] - truth[name]).abs().mean() / truth[name].mean()
        holds = truth[name].between(totals[f"{name}_low"], totals[f"{name}_high"]).mean()
        width = (totals[f"{name}_high"] - totals[f"{name}_low"]).mean() / truth[name].mean()
        print(
            f"{name}: MAE over the mean {error:.0%}; interval holds {holds:.0%}; width over the mean {width:.0%}"
        )


def main() -> None:
    parts = {part.__name__: part for part in (speed, names, plates)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=parts)
    asked = parser.parse_args().parts
    for name, part in parts.items():  # speed comes first, to time a cold search
        if name in asked:
            part()


if __name__ == "__main__":
    main()
