"""The figures in docs/benchmarks/photo.md.

    python benchmarks/photo.py [plates] [menus] [dishes] [produce] [refusals] [speed]

`plates` fits the head again for each fold of days, which takes some minutes. The others use the shipped head.
"""

import os
import re
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from data import DATA
from PIL import Image
from timing import seconds

from nutrispec.food.plate.lexicon import lexicon
from nutrispec.food.plate.reader import PlateReader, plate_reader
from nutrispec.food.usda import NUTRIENTS
from nutrispec.imaging.encoder import SIGLIP, Encoder
from nutrispec.readers.images.manifest import read_captures
from nutrispec.workflows.photo import photo

TOOLS = Path(__file__).parents[1] / "tools"
# The names that count as right for a coarse class, where that is not just the class's own name.
NAMES = {
    "Aubergine": ["eggplant"],
    "Cabbage": ["cabbage", "napa cabbage", "red cabbage"],
    "Carrots": ["carrot"],
    "Kiwi": ["kiwi fruit"],
    "Melon": ["cantaloupe melon", "honeydew melon", "watermelon"],
    "Mushroom": ["mushroom", "shiitake mushrooms"],
    "Passion-Fruit": ["passion fruit"],
    "Pear": ["pear", "asian pear"],
    "Pepper": ["bell pepper"],
    "Potato": ["potato", "sweet potato"],
    "Red-Beet": ["beetroot"],
    "Red-Grapefruit": ["grapefruit"],
    "Satsumas": ["mandarin"],
    "Tomato": ["tomato", "cherry tomatoes"],
}
PACKAGES = "Juice|Milk|ghurt|Cream"
MAIN_SHARE = 0.15  # of a plate's weight, for a main food
NO_CONTENT = {"and", "with", "on", "the", "of", "raw", "cooked", "fried", "roast", "roasted", "mixed", "seed"}
NO_CONTENT |= {"white", "green", "red", "black", "brown", "sweet"}
RICE = r"\brice\b(?! (?:noodles|cakes|crackers|pudding|crispy))"
BREAD = r"bread\b|breadsticks|ciabatta|baguette|focaccia|toast|naan|brioche|challah"
UNTOUCHED = ["D", "E"]  # folds that set no constant


def manifest(name, column="rgb"):
    table = pd.read_csv(DATA / name / "manifest.csv")
    return table.assign(file=[DATA / name / path for path in table[column]])


def answers(table):
    found = photo(table.file).set_axis(table.index)
    return found.assign(foods=[[item["food"] for item in items] for items in found["items"]])


def content_words(name):
    return {re.sub("(ies|es|s|y|e)$", "", word) for word in set(re.findall("[a-z]+", name)) - NO_CONTENT}


def among(name, others):
    return any(content_words(name) & content_words(other) for other in others)


def plates():
    sys.path.append(str(TOOLS))
    import build_plate_head as builder

    side, overhead = builder.read_plates(DATA / "photos/plates", DATA / "photos/nutrition5k")
    learner = builder.Learner(side, overhead)
    folds = frozenset(side.table.fold)
    readers = {
        fold: PlateReader(plate_reader().encoder, lexicon(), learner.head(folds - {fold})) for fold in folds
    }
    for title, seen, familiarity in (
        ("side, folds D and E", side.of(UNTOUCHED), None),
        ("side, all folds", side, None),
        ("overhead, all folds", overhead, None),
        ("side, folds D and E, read as unfamiliar", side.of(UNTOUCHED), 0.0),
    ):
        rows = zip(seen.regions[:, 0], seen.table.fold, strict=True)
        found = [readers[fold].judge(regions, familiarity) for regions, fold in rows]
        score_plates(title, seen.table, found, builder)
    found = [plate_reader().judge(regions) for regions in overhead.regions[:, 0]]
    score_plates(
        "overhead, by the shipped head, whose interval width they helped to set",
        overhead.table,
        found,
        builder,
    )


def score_plates(title, table, found, builder):
    answered = np.array([plate.composition is not None for plate in found])
    print(f"\n{title}: {len(table)} plates, {answered.mean():.1%} answered")
    portions = table[["mass_g"]].to_numpy()[answered] / 100
    truth = builder.densities(table)[answered] * portions
    foods = [plate.composition for plate in found if plate.composition]
    value, low, high = np.array([(f.typical, f.low, f.high) for f in foods]).transpose(1, 0, 2) * portions
    constant = truth.sum(axis=0) / portions.sum() * portions
    scores = {
        "MAE over the mean": np.abs(value - truth).mean(axis=0) / truth.mean(axis=0),
        "the same for one density": np.abs(constant - truth).mean(axis=0) / truth.mean(axis=0),
        "coverage": ((low <= truth) & (truth <= high)).mean(axis=0),
        "width over the mean": (high - low).mean(axis=0) / truth.mean(axis=0),
    }
    print(pd.DataFrame(scores, NUTRIENTS).T.map("{:.1%}".format).to_string())
    listed, real, share_errors = [], [], []
    for text, plate in zip(table.ingredients, found, strict=True):
        shares = builder.ingredient_shares(text)
        main = [
            name for name, share in shares.items() if share >= MAIN_SHARE and name not in ("", "deprecated")
        ]
        if len(main) > 1:
            listed += [among(name, [item.food for item in plate.items]) for name in main]
            real += [among(item.food, shares) for item in plate.items]
            share_errors += [
                abs(shares[name] - sum(item.share for item in plate.items if among(name, [item.food])))
                for name in main
            ]
    print(
        f"several main foods: {np.mean(listed):.1%} of {len(listed)} listed, their shares off by "
        f"{np.mean(share_errors):.1%} of the plate; {np.mean(real):.1%} of the items are ingredients"
    )


def menus():
    table = manifest("photos/menumatch")
    for title, part in (("folds D and E", table[table.fold.isin(UNTOUCHED)]), ("all folds", table)):
        found = answers(part)
        print(
            f"menumatch, {title}: {len(part)} photos, {found.accepted.mean():.1%} answered, "
            f"{found.question.notna().mean():.1%} ask"
        )
        for name, pattern in (("rice or bread", f"{RICE}|{BREAD}"), ("rice", RICE), ("bread", BREAD)):
            there = part.ingredients.str.contains(pattern)
            listed = found.foods.map("; ".join).str.contains(pattern)
            print(
                f"  {name}: listed in {listed[there].mean():.1%} of {there.sum()}, "
                f"and in {listed[~there].mean():.1%} of {(~there).sum()} without"
            )


def dishes():
    table = manifest("photos/dishes").query("split == 'test'")
    found = answers(table)
    rows = list(zip(table.label.str.replace("_", " "), found.foods, strict=True))
    first = np.array([dish in "".join(foods[:1]) for dish, foods in rows])
    listed = np.mean([dish in "; ".join(foods) for dish, foods in rows])
    asked = found.question.notna()
    print(
        f"dishes, {len(table)} photos: answered {found.accepted.mean():.1%}, named first {first.mean():.1%}, listed "
        f"{listed:.1%}; asks in {asked[first].mean():.1%} of those named first "
        f"and {asked[~first].mean():.1%} of the rest"
    )


def grocery():
    """The test photos of loose produce, and those of packages."""
    table = manifest("photos/grocery").query("split == 'test'")
    packaged = table.coarse_label.str.contains(PACKAGES)
    return table[~packaged], table[packaged]


def produce():
    loose, _ = grocery()
    found = answers(loose)
    names = [NAMES.get(label, [label.lower()]) for label in loose.coarse_label]
    right = [bool(foods) and foods[0] in known for foods, known in zip(found.foods, names, strict=True)]
    truth = lexicon().values[
        [lexicon().place[known[0]] for known in names], NUTRIENTS.index("carbohydrate_g")
    ]
    held = ((found.carbohydrate_g_low <= truth) & (truth <= found.carbohydrate_g_high))[found.accepted]
    print(
        f"grocery, {len(loose)} loose: answered {found.accepted.mean():.1%}, right first {np.mean(right):.1%}, exactly "
        f"one item {(found.foods.map(len) == 1).mean():.1%}; "
        f"the interval holds the class's carbohydrate {held.mean():.1%}"
    )


def refusals():
    scenes = manifest("multispectral/epfl_scene9")
    for name, table in (("grocery packages", grocery()[1]), ("epfl_scene9", scenes)):
        print(f"{name}: refused {(~answers(table).accepted).sum()} of {len(table)}")


def speed(count=40):
    """From a file to the table, against reading it and embedding it as `train` does. Neither uses the cache."""
    plain = Encoder.open(SIGLIP)
    os.environ["NUTRISPEC_KEEP_EMBEDDINGS"] = "0"
    times = []

    def embed(file):
        plain.embed(read_captures(file))

    with tempfile.TemporaryDirectory() as folder:
        for i, file in enumerate(manifest("photos/nutrition5k").file[: count + 1]):
            Image.open(file).rotate(180).save(first := Path(folder, f"{i}a.jpg"))
            Image.open(file).rotate(90).save(second := Path(folder, f"{i}b.jpg"))
            times.append((seconds(partial(photo, first)), seconds(partial(embed, second))))
    ours, embedding = np.median(times[1:], axis=0)
    print(f"seconds a warm photo: {ours:.3f}; one embedding {embedding:.3f}; {ours / embedding:.2f}x")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (plates, menus, dishes, produce, refusals, speed)}
    for part in sys.argv[1:] or parts:
        parts[part]()
