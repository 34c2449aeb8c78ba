"""Model files from released versions keep opening, and keep their answers.

Each tests/saved/NAME/ that holds a model.nsm also holds input.csv (spectra, or an image manifest) and
expected.csv, from `nutrispec predict model.nsm input.csv --show-rejected -o expected.csv`. A released one is
never made again.
"""

from pathlib import Path

import pandas as pd
import pytest

import nutrispec

SAVED = sorted(path.parent for path in (Path(__file__).parents[1] / "saved").glob("*/expected.csv"))


@pytest.mark.parametrize("folder", SAVED, ids=lambda folder: folder.name)
def test_a_saved_model_keeps_its_answers(folder):
    result = nutrispec.load(folder / "model.nsm").predict(folder / "input.csv", show_rejected=True)
    expected = pd.read_csv(folder / "expected.csv", dtype={"id": str, "label": str}).drop(columns="reason")
    if "widened" in expected:  # its words may change
        assert (result.widened != "").tolist() == expected.pop("widened").notna().tolist()
    pd.testing.assert_frame_equal(result[expected.columns], expected, check_dtype=False, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("name", ["regions", "wi-hsnn"])
def test_a_saved_head_on_a_frozen_encoder_keeps_its_answers(name, tmp_path, monkeypatch):
    folder = SAVED[0].with_name("2-frozen-encoder")
    monkeypatch.setenv("NUTRISPEC_ENCODERS", str(folder))
    monkeypatch.setenv("NUTRISPEC_CACHE", str(tmp_path))
    result = nutrispec.load(folder / f"{name}.nsm").predict(folder / "input.csv", show_rejected=True)
    expected = pd.read_csv(folder / f"{name}.csv").drop(columns=["widened", "reason"])
    pd.testing.assert_frame_equal(result[expected.columns], expected, check_dtype=False, rtol=1e-2, atol=1e-2)
