import numpy as np

from nutrispec.datasets.rig import BANDS, PLANTED, simulate_rig, write_rig
from nutrispec.readers.images.manifest import read_captures


def test_look_alikes_differ_only_in_one_planted_band():
    rig = simulate_rig(objects=20, views=1, size=16)
    centres = rig.pixels(16)[:, :, 6:10, 6:10].mean(axis=(2, 3))
    foods = (centres / centres[:, :3].mean(axis=1, keepdims=True)).reshape(4, 2, 20, -1).mean(axis=2)
    pair, channel = np.nonzero(np.abs(foods[:, 1] / foods[:, 0] - 1) > 0.1)
    assert pair.tolist() == [0, 1, 2, 3]
    assert {BANDS[i - 3] for i in channel} == set(PLANTED)


def test_views_of_a_portion_share_its_references_which_add_up():
    table = simulate_rig(objects=2, views=3, size=16).table
    assert table.groupby("group").energy_kcal.agg(["size", "nunique"]).eq([3, 1]).all(axis=None)
    grams = table[["carbohydrate_g", "protein_g", "fat_g"]].astype(float)
    np.testing.assert_allclose(grams @ [4, 4, 9], table.energy_kcal.astype(float), atol=0.2)


def test_the_seed_decides_the_images():
    first, again, other = (simulate_rig(1, 1, 16, seed).fingerprints() for seed in (0, 0, 1))
    assert first == again != other


def test_the_manifest_reads_back_as_it_was_simulated(tmp_path):
    rig = simulate_rig(objects=1, views=1, size=16)
    read = read_captures(write_rig(rig, tmp_path))
    assert read.bands == BANDS
    assert list(read.column("label")) == list(rig.column("label"))
    np.testing.assert_allclose(read.pixels(16), rig.pixels(16), atol=1e-6)
