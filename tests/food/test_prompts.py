import runpy
from pathlib import Path

import numpy as np

from nutrispec.food.plate.head import plate_head
from nutrispec.food.plate.lexicon import lexicon
from nutrispec.food.prompts import prompts
from nutrispec.food.tables import foods

BUILDER = Path(__file__).parents[2] / "tools" / "build_prompts.py"


def test_at_least_600_foods_can_be_recognised():
    assert sum(name in prompts().names for name in foods(True)) >= 600
    assert np.allclose(np.linalg.norm(prompts().vectors, axis=1), 1, atol=1e-3)


def test_the_shipped_prompts_match_their_source():
    builder = runpy.run_path(str(BUILDER))
    listed = [(line.kind, line.name, text) for line, text in builder["prompts"](builder["read_source"]())]
    assert listed == list(zip(prompts().kinds, prompts().names, prompts().texts, strict=True))
    assert len(set(prompts().texts)) == len(listed)
    assert builder["relations"](builder["read_source"]()) == prompts().relations


def test_every_food_that_a_photo_can_show_is_in_the_tables():
    shown = set(lexicon().names[lexicon().is_food])
    assert shown <= set(foods(True))
    assert set(plate_head().cells.foods) <= shown
    for lines in prompts().relations.values():
        assert {food for listed in lines.values() for food in listed} <= shown
    members = [food for family in prompts().relations["family"].values() for food in family]
    assert len(members) == len(set(members))
