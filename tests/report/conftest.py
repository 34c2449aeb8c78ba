import html
import re

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def sections():
    """The text of each section of a report, by its title: `sections(path)`."""

    def read(path):
        found = re.findall(r"<h2>(.*?)</h2>(.*?)</section>", path.read_text(encoding="utf-8"), re.DOTALL)
        words = {title: re.sub("<.*?>", " ", body).split() for title, body in found}
        return {html.unescape(title): html.unescape(" ".join(text)) for title, text in words.items()}

    return read


@pytest.fixture(scope="session")
def two_foods():
    """Simulated scans that tell two foods apart, and say only a little of the fat in either."""

    def make(rows=80, seed=0):
        random = np.random.default_rng(seed)
        axis = np.arange(900, 1060, 4)
        rich = np.arange(rows) % 2
        seen = 10 + 30 * rich + random.normal(0, 1, rows)
        peak = np.exp(-(((axis - 930) / 25) ** 2))
        scans = 0.5 + np.outer(seen, peak) / 40 + random.normal(0, 0.002, (rows, len(axis)))
        lab = {
            "id": [f"s{seed}-{row:03}" for row in range(rows)],
            "food": np.where(rich, "<b>cheese</b>", "=yoghurt"),
            "fat_pct": (seen + random.normal(0, 0.6, rows)).round(2),
        }
        return pd.concat([pd.DataFrame(lab), pd.DataFrame(scans, columns=axis.astype(str))], axis=1)

    return make
