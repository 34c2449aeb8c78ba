import runpy
from pathlib import Path

import numpy as np

from nutrispec.food.prompts import prompts
from nutrispec.food.tables import foods

BUILDER = Path(__file__).parents[2] / "tools" / "build_prompts.py"


def test_at_least_600_foods_with_nutrients_can_be_recognised():
    assert sum(food.has_nutrients and name in prompts().names for name, food in foods(True).items()) >= 600
    assert np.allclose(np.linalg.norm(prompts().vectors, axis=1), 1, atol=1e-3)


def test_the_shipped_prompts_match_their_source():
    builder = runpy.run_path(str(BUILDER))
    listed = [(line.kind, line.name, text) for line, text in builder["prompts"](builder["read_source"]())]
    assert listed == list(zip(prompts().kinds, prompts().names, prompts().texts, strict=True))
    assert len(set(prompts().texts)) == len(listed)
