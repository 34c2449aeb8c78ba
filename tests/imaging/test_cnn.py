from dataclasses import replace

import numpy as np
import pytest
import torch

from nutrispec.datasets.rig import PLANTED, simulate_rig
from nutrispec.errors import InputError
from nutrispec.imaging.cnn import small as cnn
from nutrispec.imaging.cnn import vgg16
from nutrispec.imaging.cnn.architectures import vgg16 as vgg16_layers
from nutrispec.imaging.cnn.training import multitask_loss
from nutrispec.method.contract import Task
from nutrispec.nutrition.target import Target
from nutrispec.samples.references import find_references
from nutrispec.trust.doubt import doubt_limit

SMALL = cnn.Settings(size=32, depths=(12, 24), hidden=32, members=2, epochs=1, batch_size=8, device="cpu")


def rig_task(objects, seed=0, **choices):
    rig = replace(simulate_rig(objects, 1, 32, seed), bands=PLANTED)
    known = find_references(rig, **choices)
    panel = known.panel
    return Task(rig, known.values, panel.targets, known.groups, panel.energy, known.labels, known.classes)


@pytest.fixture(scope="module")
def fit():
    return cnn.fit(rig_task(10), replace(SMALL, epochs=40, learning_rate=0.02))


def test_it_tells_look_alikes_apart_by_their_bands_and_learns_their_nutrients(fit):
    new = rig_task(4, seed=1)
    for estimate, task in ((fit.held_out, rig_task(10)), (fit.predictor.estimate(new.x), new)):
        assert np.mean(estimate.logits.argmax(axis=1) == task.labels) > 0.8  # RGB alone allows a half
        nutrients = [target.nutrient != "mass" for target in task.targets]
        assert (np.abs(estimate.value - task.y).mean(axis=0) < 0.5 * task.y.std(axis=0))[nutrients].all()
        assert (estimate.spread > 0).all()


def test_training_photos_get_the_features_that_they_would_get_as_new_photos(fit):
    np.testing.assert_allclose(
        fit.predictor.estimate(rig_task(10).x).features, fit.held_out.features, atol=2e-3
    )


def test_the_estimate_can_be_traced(fit):
    import ndonnx
    import onnxruntime

    pixels = rig_task(2).x.pixels(32)
    x = ndonnx.argument(shape=("rows", *pixels.shape[1:]), dtype=ndonnx.float32)
    graph = ndonnx.build({"x": x}, {"value": fit.predictor.estimate_pixels(x).value})
    (traced,) = onnxruntime.InferenceSession(graph.SerializeToString()).run(None, {"x": pixels})
    np.testing.assert_allclose(traced, fit.predictor.estimate_pixels(pixels).value, atol=1e-3)


def test_held_out_estimates_do_not_depend_on_their_own_references():
    task = rig_task(2, targets=["energy_kcal", "fat_g"])
    task.y[::5, 1] = np.nan
    own = task.folds(2) == 0
    first = cnn.fit(task, SMALL).held_out.value
    second = cnn.fit(replace(task, y=np.where(own[:, None], 3 * task.y, task.y)), SMALL).held_out.value
    assert np.array_equal(first[own], second[own])
    assert not np.allclose(first[~own], second[~own])


class Fixed:
    """A network whose answer is given."""

    training, deviation = False, 1.0

    def __init__(self, values):
        self.values = torch.tensor(values)

    def outputs(self, images):
        return self.values, None, None


@pytest.mark.parametrize("kcal_per_unit", [1, 1 / 4.184])
def test_energy_is_learned_by_mape_with_a_floor_of_5_kcal(kcal_per_unit):
    task = Task(None, None, (Target("energy", "energy", scale=kcal_per_unit),), None)
    network = Fixed([[110 / kcal_per_unit], [1 / kcal_per_unit]])
    loss = multitask_loss(task, SMALL, network, None, torch.tensor([[100 / kcal_per_unit], [0]]), None)
    assert float(loss) == pytest.approx((10 / 100 + 1 / 5) / 2)


def test_the_uncertainty_loss_applies_where_there_is_an_energy_check():
    task = replace(rig_task(2, targets=["energy_kcal", "carbohydrate_g", "protein_g", "fat_g"]), classes=())
    settings = replace(SMALL, mape=False, alpha=2, beta=0.5)
    loss = multitask_loss(
        task, settings, Fixed([[60.0, 5, 5, 0]]), None, torch.tensor([[63.0, 5, 5, 4]]), None
    )
    mismatch = (60 - 40) / 50
    assert float(loss) == pytest.approx(25 / (2 * np.exp(mismatch)) + 0.5 * (np.log(mismatch + 0.001) + 1))


def test_vgg16_has_its_layers_and_fits():
    with torch.device("meta"):
        kinds = [type(layer).__name__ for layer in vgg16_layers(64, 512, 3).modules()]
    assert [kinds.count(kind) for kind in ("Conv2d", "MaxPool2d", "Linear")] == [13, 5, 2]
    task = rig_task(2, label="label").take(np.arange(4))
    fit = vgg16.fit(task, vgg16.Settings(size=32, members=2, epochs=1))
    estimate = fit.predictor.estimate(task.x)
    assert estimate.value.shape == (4, 0)
    assert estimate.logits.shape == fit.held_out.logits.shape == (4, 8)
    assert np.isfinite(estimate.logits).all()


@pytest.mark.parametrize("bad", [{"members": 1}, {"depths": (8,) * 6}, {"depths": (8, 0)}, {"beta": -1}])
def test_bad_settings_are_named(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        cnn.Settings(**bad)


def test_foreign_images_are_doubted_and_new_portions_are_not(fit):
    pixels = rig_task(4, seed=1).x.pixels(32)
    limit, _ = doubt_limit(fit, rig_task(4), reach=1.0)
    noise = np.random.default_rng(0).random(pixels.shape)
    assert np.mean(fit.predictor.estimate_pixels(pixels).doubt > limit) < 0.1
    for foreign in (noise, 1 - pixels, np.zeros_like(pixels)):
        assert (fit.predictor.estimate_pixels(foreign).doubt > limit).all()
