from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from nutrispec.errors import InputError
from nutrispec.imaging.learning import checkpoint
from nutrispec.imaging.learning.layers import convolution, mirrored
from nutrispec.imaging.learning.loop import Objective, train_network, validation_mask
from nutrispec.imaging.learning.schedule import Schedule

IMAGES = np.random.default_rng(0).random((12, 4, 8, 8), dtype=np.float32)
SCHEDULE = Schedule(epochs=4, batch_size=4, device="cpu")
STEPS = 2 * 4 * 2  # networks, epochs and batches


@pytest.fixture(autouse=True)
def saved(tmp_path, monkeypatch):
    """Lists the checkpoints, which are written after every epoch."""
    monkeypatch.setenv("NUTRISPEC_CACHE", str(tmp_path))
    monkeypatch.setattr(checkpoint, "INTERVAL_SECONDS", 0)
    return lambda: list(tmp_path.glob("checkpoints/*"))


def run(images=IMAGES, schedule=SCHEDULE, seed=0, stop_at=None):
    """The weights of two small networks, and the number of steps taken."""
    steps = []

    def loss(network, batch):
        if network.training:
            if len(steps) == stop_at:
                raise KeyboardInterrupt
            steps.append(1)
        return (network(batch[:, :3]) - batch[:, 3:]).square().mean()

    objective = Objective(
        lambda: nn.Sequential(convolution(3, 4), nn.Conv2d(4, 1, 1)), loss, mirrored, [images]
    )
    rows = np.arange(len(images))
    with checkpoint.checkpointed((schedule, seed), images) as store:
        nets = [
            train_network(objective, rows, rows >= 8, schedule, (seed, i), store, str(i)) for i in range(2)
        ]
    return [value.tolist() for net in nets for value in net.state_dict().values()], len(steps)


def interrupt(step):
    with pytest.raises(KeyboardInterrupt):
        run(stop_at=step)


def test_the_seed_alone_decides_the_result():
    before = torch.get_rng_state()
    first = run()
    assert torch.equal(before, torch.get_rng_state())
    torch.rand(3)
    assert first == run() != run(seed=1)


@pytest.mark.parametrize("step", [3, 8, 13])
def test_a_resumed_run_equals_an_unbroken_one(step, saved):
    unbroken, _ = run()
    interrupt(step)
    assert len(saved()) == 1
    assert run() == (unbroken, STEPS - step // 2 * 2)
    assert not saved()


def test_a_checkpoint_serves_no_other_data_or_settings(saved):
    interrupt(13)
    changed = IMAGES.copy()
    changed[-1, -1, -1, -1] += 0.001
    for other in ({"images": changed}, {"schedule": replace(SCHEDULE, weight_decay=0)}, {"seed": 1}):
        assert run(**other)[1] == STEPS
    assert len(saved()) == 1


def test_a_damaged_checkpoint_is_passed_over(saved):
    unbroken = run()
    interrupt(5)
    saved()[0].write_bytes(saved()[0].read_bytes()[:999])
    assert run() == unbroken


def test_training_goes_on_where_no_checkpoint_can_be_written(tmp_path):
    (tmp_path / "checkpoints").write_text("a file in the folder's place")
    assert run()[1] == STEPS


def test_divergence_is_an_error():
    with pytest.raises(InputError, match=r"diverged.*learning_rate"):
        run(schedule=replace(SCHEDULE, learning_rate=1e20))


def test_training_stops_early_and_keeps_the_best_epoch():
    weights = []

    def loss(network, batch):
        if network.training:
            return network(batch).mean()
        weights.append(network.weight.clone())
        return torch.tensor(abs(len(weights) - 3.0))

    objective, rows = Objective(lambda: nn.Conv2d(4, 1, 1), loss, mirrored, [IMAGES]), np.arange(12)
    with checkpoint.checkpointed("") as store:
        network = train_network(objective, rows, rows >= 8, replace(SCHEDULE, epochs=30), (0,), store, "")
    assert len(weights) < 30
    assert torch.equal(network.weight, weights[2])


@given(st.integers(110, 300), st.integers(1, 150), st.integers(0, 9))
def test_validation_takes_whole_groups_and_no_whole_class(count, classes, seed):
    groups = np.repeat(np.arange(count), 2)
    labels = groups % classes
    mask = validation_mask(groups, seed, labels)
    assert mask.mean() < 0.1
    assert not set(groups[mask]) & set(groups[~mask])
    assert set(labels[~mask]) == set(labels)
    assert validation_mask(groups, seed).mean() > 0.09


@pytest.mark.parametrize("bad", [{"epochs": 0}, {"batch_size": 1}, {"size": 50}, {"learning_rate": np.nan}])
def test_bad_settings_are_named(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        Schedule(**bad)
