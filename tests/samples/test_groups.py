from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nutrispec
from nutrispec import Spectra
from nutrispec.datasets.tecator import load_tecator
from nutrispec.samples.base import per_row, row_fields
from nutrispec.samples.captures import Captures
from nutrispec.samples.groups import find_groups

FOODS = ["brie", "feta", "gouda", "edam", "tofu", "ham", "rye", "oat", "cod", "egg", "pea", "fig"]


def groups(values, ids=None, column=None, **table):
    scans = Spectra.from_arrays(values, np.arange(values.shape[1]), ids=ids, table=table or None)
    return find_groups(scans, column, list(table))[0]


def photo_groups(ids, **table):
    captures = per_row(SimpleNamespace(key=name) for name in ids)
    photos = Captures(captures=captures, **row_fields(len(ids), "manifest", ids, table or None))
    return find_groups(photos, None, [])[0]


def unrelated(count):
    return np.random.default_rng(0).random((count, 20))


def same_partition(found, truth):
    return len(set(found)) == len(set(truth)) == len(set(zip(found, truth, strict=True)))


@pytest.fixture(scope="module")
def meat():
    """Spectra and fat of 100 distinct meats."""
    scans = load_tecator()[0]
    rows = np.sort(np.unique(scans.values, axis=0, return_index=True)[1])[:100]
    return scans.values[rows], scans.column("fat_pct")[rows].astype(float)


def test_ids_and_identical_spectra_chain_into_groups():
    values = unrelated(5)
    values[2] = values[1]
    ids = ["a", "A", "b", "b", "c"]
    assert groups(values, ids).tolist() == [0, 0, 0, 0, 1]
    assert groups(values, ids, "LOT", lot=list("xyzzz")).tolist() == [0, 1, 2, 2, 2]


REPLICATE_IDS = """S{s}_{n} S{s}-{n} S{s}.{n} {s}.{n} {s}_0{n} S{s}{a} S{s}_{a} {s}{A} S{s}_rep{n} S{s}rep{n}
S{s}-Replicate-{n} S{s}_R{n} S{s}r{n} S{s}_scan{n} S{s}({n}) S{s}#{n} rep{n}_S{s} S{s}_rep{n}_abs S{s}_{n}.csv
wheat_{s}_{n} 2024-{s}-{n} S{s}_0000{n} S{s}_{i} apple{s}_{v} apple{s}_side_0{n} {f}_rep{n} {f}_{v}
S{s}_1_{n} S{s}_view{n}.JPG"""
SAMPLE_IDS = """S{k} {k} corn_{k} corn-{k} scan_{k} rep{k} sample.{k} 2024_{k} lot7_{k} corn_scan_{k} IMG_{k}.jpg
{A}{s} {f}_{n} {f}{n} FM-G{k} 20240305_10{k} day{n}_{s} dish_15581{k}"""


def named(scheme):
    return [
        scheme.format(
            s=s + 1,
            n=n + 1,
            k=3 * s + n + 1,
            a="abc"[n],
            A="ABC"[n],
            i="i" * (n + 1),
            v=["top", "side", "front"][n],
            f=FOODS[s],
        )
        for s in range(12)
        for n in range(3)
    ]


@pytest.mark.parametrize("scheme", REPLICATE_IDS.split())
def test_replicates_by_their_ids(scheme):
    truth = np.repeat(np.arange(12), 3)
    assert same_partition(groups(unrelated(36), named(scheme)), truth)
    assert same_partition(photo_groups(named(scheme)), truth)


@pytest.mark.parametrize("scheme", SAMPLE_IDS.split())
def test_numbered_samples_are_not_replicates(scheme):
    assert len(set(groups(unrelated(36), named(scheme)))) == 36
    assert len(set(photo_groups(named(scheme)))) == 36


def test_a_first_scan_needs_no_suffix():
    assert groups(unrelated(5), ["S1", "S1 (2)", "S2", "S2b", "S11"]).tolist() == [0, 0, 1, 1, 2]


def test_lab_values_decide_for_ids_that_could_be_either():
    own, shared = unrelated(36)[:, 0], np.repeat(np.arange(12), 3)
    assert len(set(groups(unrelated(36), named("lot{s}_{n}"), fat=own))) == 36
    assert len(set(groups(unrelated(36), named("{f}_{n}"), fat=shared))) == 12


def test_photos_numbered_within_their_class_stay_apart():
    labels = np.repeat(FOODS, 3)
    assert len(set(photo_groups(named("class{s}_{n}"), label=labels))) == 36


@settings(max_examples=15, deadline=None, derandomize=True)
@given(seed=st.integers(0, 1000), most=st.integers(2, 8), offset=st.sampled_from([0, 0.05]))
def test_unnamed_replicates_are_found_in_any_order(meat, seed, most, offset):
    random = np.random.default_rng(seed)
    truth = random.permutation(np.repeat(np.arange(60), random.integers(1, most + 1, 60)))
    scans = meat[0][truth] + random.normal(0, offset, (len(truth), 1))
    scans += random.normal(0, 1e-5, scans.shape)
    assert same_partition(groups(scans, fat=meat[1][truth] + random.normal(0, 0.1, len(truth))), truth)


def test_replicates_are_found_across_the_blocks_of_a_large_set():
    random = np.random.default_rng(0)
    truth = random.permutation(np.repeat(np.arange(1500), 2))
    assert same_partition(groups(unrelated(1500)[truth] + random.normal(0, 0.003, (3000, 20))), truth)


def test_loose_replicates_are_found_where_they_come_in_runs():
    truth = np.repeat(np.arange(40), 3)
    assert same_partition(
        groups(unrelated(40)[truth] + np.random.default_rng(1).normal(0, 0.25, (120, 20))), truth
    )


@pytest.mark.parametrize("step", [1, 5, 10])
def test_rounded_lab_values_merge_nothing(meat, step):
    assert len(set(groups(meat[0], fat=np.round(meat[1] / step) * step))) == 100


@pytest.mark.parametrize("levels", [[0, 5, 10, 15, 20], [0, 0.5, 1, 2, 3, 5, 8, 10, 15, 20, 30, 50]])
def test_the_levels_of_an_experiment_merge_nothing(meat, levels):
    level = np.resize(levels, 100).astype(float)
    scans = meat[0] + level[:, None] * np.sin(np.arange(100) / 9) / 100
    ids = [f"L{value:g}_{i // len(levels) + 1}" for i, value in enumerate(level)]
    assert len(set(groups(scans, added=level, pure=100 - level))) == 100
    assert len(set(groups(scans, ids, added=level))) >= 10


def test_precise_lab_values_join_scans_from_two_instruments():
    truth = np.tile(np.arange(40), 2)
    fat, protein = unrelated(40)[truth, :2].T.round(3)
    assert same_partition(groups(unrelated(80), fat=fat, protein=protein), truth)


def test_cheese_has_21_products(shared_data):
    cheese = nutrispec.read(shared_data / "nir" / "cheese_scio.csv")
    assert same_partition(find_groups(cheese, None, [])[0], cheese.column("product"))
