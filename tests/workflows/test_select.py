import inspect
import json
from dataclasses import fields, replace

import numpy as np
import pandas as pd
import pytest

from nutrispec import InputError, Spectra
from nutrispec.datasets.rig import PLANTED, simulate_rig
from nutrispec.imaging.translator import training as translator_training
from nutrispec.model.plan import Plan
from nutrispec.spectral.leds import Leds, candidate_centres
from nutrispec.workflows.selection.select import select

AXIS = np.arange(900.0, 1201, 5)
QUICK = {"method": "pls", "folds": 3}


def spectra(count=90, informative=True):
    """Fat absorbs at 950 nm and protein at 1150 nm."""
    random = np.random.default_rng(0)
    amounts = random.uniform(5, 30, (count, 2))
    values = amounts @ np.exp(-(((AXIS - np.array([[950], [1150]])) / 10) ** 2)) / 100 * informative
    table = {"fat_pct": amounts[:, 0], "protein_pct": amounts[:, 1]}
    return Spectra.from_arrays(values + random.normal(0.5, 0.003, values.shape), AXIS, table=table)


@pytest.fixture(scope="module")
def rig():
    return simulate_rig(objects=6, views=1, size=32)


def test_the_planted_bands_are_found(rig):
    selection = select(rig, count=3, label="label", folds=3)
    assert selection.chosen[2] == PLANTED
    assert selection.table.bands.tolist()[::3] == ["RGB only", "385 910 970"]
    assert selection.table.accuracy[0] < 0.7 and selection.table.accuracy[3] > 0.9
    assert selection.table.error_ratio_high[3] < 1
    assert selection.correlations.over.tolist() == ["1 band or more", "RGB alone too"]
    assert selection.correlations.accuracy[0] > 0.8
    assert selection.correlations.accuracy[1] == pytest.approx(
        selection.table["count"].corr(selection.table.accuracy)
    )
    assert repr(selection) == "<Selection of 3 from 10 candidates: 385, 910, 970 nm>"
    assert "<td>385 910 970</td>" in selection._repr_html_()


@pytest.mark.parametrize("retrain", [False, True])
def test_the_planted_wavelengths_are_found(retrain):
    selection = select(
        spectra(), count=2, retrain=retrain, bands=[950, 1000, 1050, 1150] if retrain else None, **QUICK
    )
    assert selection.chosen[1] == (950, 1150)
    assert selection.table.error_ratio[2] < 2 < selection.table.error_ratio[1]


def test_a_choice_among_noise_scores_no_better_than_the_mean():
    """Scored on the rows that chose them, 6 of 61 bands of noise would seem to predict well."""
    noise = spectra(45, informative=False)
    selection = select(noise, count=6, bandwidth=0, targets=["fat_pct"], **QUICK)
    assert selection.table.fat_pct_rmse[6] > noise.column("fat_pct").astype(float).std()


def test_each_folds_translator_sees_only_its_training_objects(rig, monkeypatch, tmp_path):
    pytest.importorskip("torch")
    trained, train = [], translator_training.train_translator

    def spy(captures, groups, **options):
        trained.append((set(captures.column("group")), train(captures, groups, **options | {"epochs": 1})))
        return trained[-1][1]

    monkeypatch.setattr(translator_training, "train_translator", spy)
    choices = {"count": 3, "label": "label", "folds": 2, "bands": PLANTED, "options": {"size": 32}}
    selection = select(rig, predicted=True, **choices)
    assert not trained[0][0] & trained[1][0]
    assert selection.table.psnr[1:].between(5, 60).all() and selection.table.ssim[1:].between(0, 1).all()
    assert selection.correlations.correlation_with.tolist() == ["count", "psnr", "ssim", "count"]
    trained[0][1].save(tmp_path / "bands.nsm")
    for translator in (trained[0][1], tmp_path / "bands.nsm"):
        with pytest.raises(InputError, match="translator was trained on"):
            select(rig, translator=translator, **choices)


@pytest.mark.parametrize(("choice", "fits"), [({"retrain": True}, 4), ({"method": "cnn"}, 2)])
def test_the_network_is_trained_for_each_set_or_only_for_the_chosen(rig, monkeypatch, choice, fits):
    pytest.importorskip("torch")
    from nutrispec.imaging.cnn import small as cnn

    seen, fit = [], cnn.fit
    monkeypatch.setattr(cnn, "fit", lambda task, settings: seen.append(task.x.bands) or fit(task, settings))
    rig = replace(rig, table=rig.table.assign(split=np.resize(["train", "train", "test"], len(rig))))
    options = {"size": 32, "epochs": 1, "members": 2, "depths": (4,)}
    select(rig, count=1, label="label", bands=[910], fold_column="split", options=options, **choice)
    assert set(seen) == {(), (910,)}
    assert len(seen) == fits


def test_an_led_reads_light_at_its_stated_width():
    axis, centre = np.arange(900.0, 1101), np.array([1000.0])
    response = Leds(30, 0).read(np.eye(len(axis)), axis, "reflectance", centre, [0])[:, 0]
    assert response[85] == pytest.approx(response[100] / 2) and response.sum() == pytest.approx(1)
    half_black = np.where(axis <= 1000, 0.0, 9.0)[None]
    assert Leds(30, 0).read(half_black, axis, "absorbance", centre + 0.5, [0]) == pytest.approx(np.log10(2))


def test_no_candidate_reaches_past_an_end_or_into_a_gap():
    centres = candidate_centres(np.r_[900:1001, 1200:1301].astype(float), 30)
    assert centres.tolist() == [*range(920, 981, 10), *range(1220, 1281, 10)]


def test_every_choice_of_train_is_a_keyword():
    assert {field.name for field in fields(Plan)} - {"known"} <= set(inspect.signature(select).parameters)


def test_bad_choices_are_named(rig):
    for data, options, message in [
        (rig, {"count": 11}, "only 10 candidates"),
        (rig, {"count": 1, "bands": [700]}, "no band at 700"),
        (rig, {"count": 1, "bandwidth": 20}, "`bandwidth` is for spectra"),
        (replace(rig, bands=()), {"count": 1}, "only RGB"),
        (spectra(), {"count": 1, "predicted": True}, "`predicted` is for images"),
        (spectra(), {"count": 1, "bands": [905]}, "at 905 nm"),
        (spectra(), {"count": 0}, "`count` must"),
        (spectra(), {"count": 1.5}, "whole number"),
        (spectra(), {"count": 1, "folds": 0}, "2 or more"),
        (rig, {"count": 1, "translator": 3}, "takes a Translator or its file"),
    ]:
        with pytest.raises(InputError, match=message):
            select(data, **options)


def test_the_command_prints_and_writes_a_report(cli, tmp_path):
    data = spectra()
    pd.DataFrame(data.values, columns=AXIS).join(data.table).to_csv(
        path := tmp_path / "scans.csv", index=False
    )
    options = ("--count", 3, "--method", "pls", "--folds", 2, "--bands", "950,1050,1150", "--format", "json")
    rows = json.loads(cli("select", path, *options, "-o", tmp_path / "out").stdout)
    assert [row["bands"] for row in rows][::2] == ["full spectrum", "950 1150"]
    assert (tmp_path / "out" / "report.html").read_text().count("<figure") >= 3
