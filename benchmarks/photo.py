"""The figures in docs/photo.md.

    python benchmarks/photo.py [accuracy] [speed] [float32]

`float32` repeats the grocery figure with the unquantised encoder, which takes some minutes.
"""

import os
import re
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from data import DATA
from nutrispec.food.naming import Sight, recogniser
from PIL import Image

from nutrispec.food.tables import foods
from nutrispec.readers.images.manifest import read_captures
from nutrispec.workflows.photo import photo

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
MAIN_SHARE = 0.1  # of a plate's mass, for a main food


def manifest(name, column="rgb"):
    table = pd.read_csv(DATA / name / "manifest.csv")
    return table.assign(file=[DATA / name / path for path in table[column]])


def answers(table):
    return photo(table.file).set_axis(table.index)


def grocery():
    """The test photos of loose produce, and those of packages."""
    table = manifest("photos/grocery").query("split == 'test'")
    packaged = table.coarse_label.str.contains(PACKAGES)
    return table[~packaged], table[packaged]


def right(names, classes):
    return np.array([name in NAMES.get(c, [c.lower()]) for name, c in zip(names, classes, strict=True)])


def accuracy():
    known = foods(look_alikes=False)
    print(f"{len(known)} foods, {sum(food.has_nutrients for food in known.values())} with nutrients")
    loose, packages = grocery()
    found = answers(loose)
    good = right(found.food, loose.coarse_label) & found.accepted
    first = found.food.where(found.food.notna(), found.alternatives.str[0])
    print(
        f"grocery, {len(loose)} loose: right {good.mean():.1%}, wrong {(found.accepted & ~good).mean():.1%}, "
        f"refused {(~found.accepted).mean():.1%}; first guess right {right(first, loose.coarse_label).mean():.1%}"
    )
    wrong = found[found.accepted & ~good]
    classes = loose.coarse_label[wrong.index]
    truth = np.array([known[NAMES.get(c, [c.lower()])[0]].typical[1] for c in classes])
    held = (wrong.carbohydrate_g_low <= truth) & (truth <= wrong.carbohydrate_g_high)
    print(f"  the range holds the true class's carbohydrate for {held.sum()} of {len(wrong)} wrong answers")
    for name, table in (
        ("grocery packages", packages),
        ("epfl_scene9", manifest("multispectral/epfl_scene9")),
    ):
        print(f"{name}: refused {(~answers(table).accepted).sum()} of {len(table)}")
    phone = manifest("photos/phone", "file")
    sizes = [capture.rgb.size for capture in read_captures(phone.file).captures]
    upright = sum(
        size == (row.upright_width, row.upright_height)
        for size, row in zip(sizes, phone.itertuples(), strict=True)
    )
    print(f"phone: {upright} of {len(phone)} open at their upright size")
    plates = manifest("photos/nutrition5k")
    for name, part in (("all folds", plates), ("folds C to E", plates[plates.fold > "B"])):
        print(f"nutrition5k, {name}")
        nutrition5k(part, density=plates.energy_kcal.sum() / plates.mass_g.sum())


def nutrition5k(plates, density):
    found = answers(plates)
    masses = plates.ingredients.map(lambda text: np.array(re.findall(r"([\d.]+) g(?:;|$)", text), float))
    single, main = masses.map(len) == 1, masses.map(lambda grams: (grams >= MAIN_SHARE * grams.sum()).sum())
    for name, rows in (("one food", single), ("others", ~single & (main < 3)), ("3+ main foods", main >= 3)):
        mixed = found.reason[rows].str.startswith("several").sum()
        print(f"  {name}: {rows.sum()} plates, {found.accepted[rows].sum()} answered, {mixed} called mixed")
    plates, found = plates[found.accepted], found[found.accepted]
    share = plates.mass_g / 100
    error, constant = (
        found.energy_kcal * share - plates.energy_kcal,
        density * plates.mass_g - plates.energy_kcal,
    )
    print(
        f"  {len(plates)} answers: MAE {error.abs().mean():.0f} kcal, one constant density {constant.abs().mean():.0f}"
    )
    for name in ("energy_kcal", "carbohydrate_g", "protein_g", "fat_g"):
        held = plates[name].between(found[f"{name}_low"] * share, found[f"{name}_high"] * share)
        print(f"  the range holds {name} for {held.sum()}")
    width = (found.energy_kcal_high - found.energy_kcal_low).median()
    print(f"  median width of the energy range: {width:.0f} kcal per 100 g")


def speed(count=12):
    """From a file to the table, against the forward pass alone. The photos are new to the embedding cache."""
    import torch
    from transformers import SiglipVisionModel

    os.environ["NUTRISPEC_KEEP_EMBEDDINGS"] = "0"
    encoder = recogniser().encoder
    tower = SiglipVisionModel.from_pretrained(encoder.name, revision=encoder.revision).eval()
    seconds = []
    with tempfile.TemporaryDirectory() as folder:
        for i, file in enumerate(manifest("photos/nutrition5k").file[: count + 1]):
            Image.open(file).rotate(180).save(path := Path(folder, f"{i}.jpg"))
            pixels = torch.from_numpy(read_captures(path).pixels(encoder.size)) * 2 - 1
            start = time.process_time()
            photo(path)
            middle = time.process_time()
            with torch.inference_mode():
                tower(pixel_values=pixels)
            seconds.append((middle - start, time.process_time() - middle))
    ours, theirs = np.median(seconds[1:], axis=0)
    print(
        f"CPU seconds a warm photo: {ours:.3f}; transformers forward pass {theirs:.3f}; {theirs / ours:.2f}x"
    )


def float32():
    loose, _ = grocery()
    encoder = recogniser().encoder
    names = []
    for capture in read_captures(loose.file).captures:
        seen = recogniser().judge(encoder.graph(exact=True)(capture.read(encoder.size, ())[None])[0][0])
        names.append(seen.food.name if seen.sight is Sight.FOOD else None)
    print(f"grocery with the float32 encoder: right {right(names, loose.coarse_label).mean():.1%}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("accuracy", "speed"):
        {"accuracy": accuracy, "speed": speed, "float32": float32}[part]()
