from dataclasses import replace

import numpy as np
import pytest

from nutrispec.datasets.rig import simulate_rig
from nutrispec.errors import InputError
from nutrispec.imaging.translator.training import train_translator
from nutrispec.model.plan import Plan
from nutrispec.workflows.evaluation.band_study import PREDICTED, REAL, RGB, band_arms
from nutrispec.workflows.evaluation.evaluate import evaluate

RIG = simulate_rig(objects=3, views=1, size=32)
TESTED = np.arange(len(RIG)) % 3 == 0
RIG.table["split"] = np.where(TESTED, "test", "train")
CHOICES = {
    "method": "cnn",
    "label": "label",
    "options": {"size": "32", "depths": "4", "members": 2, "epochs": 1},
}


@pytest.fixture(scope="module")
def translator():
    return train_translator(replace(RIG[~TESTED], bands=(970.0,)), RIG.ids[~TESTED], size=32, epochs=1)


def test_a_fold_trains_its_translator_on_its_own_rows_and_the_chosen_bands(translator, monkeypatch):
    calls = []
    monkeypatch.setattr(
        "nutrispec.imaging.translator.training.train_translator",
        lambda captures, groups, **settings: calls.append((captures, settings)) or translator,
    )
    evaluation = evaluate(RIG, fold_column="split", bands=[970], **CHOICES)
    assert list(evaluation.outcomes) == [RGB, REAL, PREDICTED]
    ((captures, settings),) = calls
    assert (list(captures.ids), captures.bands) == (list(RIG.ids[~TESTED]), (970.0,))
    assert (settings["size"], settings["epochs"]) == (32, None)


def test_a_given_translator_serves_rgb_photos_that_it_never_saw(translator):
    evaluation = evaluate(replace(RIG, bands=()), fold_column="split", translator=translator, **CHOICES)
    assert list(evaluation.outcomes) == [RGB, PREDICTED]


def test_a_translator_that_saw_test_photos_is_refused(translator):
    with pytest.raises(InputError, match=r"trained on \d+ of the test photos .*row \d+"):
        evaluate(RIG, folds=2, translator=translator, **CHOICES)


def test_an_absent_band_is_named():
    with pytest.raises(InputError, match="no band at 500 nm"):
        band_arms(RIG, Plan(bands=[500]))
