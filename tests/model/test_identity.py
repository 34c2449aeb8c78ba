"""A model's identity, date and training files."""

import hashlib
import json
import zipfile
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nutrispec
from nutrispec.datasets.rig import simulate_rig, write_rig
from nutrispec.imaging.encoder.frozen import Encoder
from nutrispec.model.identity import Provenance
from nutrispec.parts import Part
from nutrispec.storage.fingerprint import fingerprint
from nutrispec.storage.tree import Payload, encode

SAVED = Path(__file__).parents[1] / "saved"


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def test_the_identity_is_of_the_answers_and_not_of_the_day_or_the_file(mixtures, tmp_path, monkeypatch):
    models = []
    for day, name in ((0, "a.csv"), (86_400, "b.csv")):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(1_700_000_000 + day))
        mixtures(30).to_csv(tmp_path / name, index=False)
        models.append(nutrispec.train(tmp_path / name, method="pls"))
    first, second = models
    assert [model.provenance.date for model in models] == ["2023-11-14", "2023-11-15"]
    assert first.identity == second.identity
    first.save(tmp_path / "model.nsm")
    loaded = nutrispec.load(tmp_path / "model.nsm")
    assert (loaded.identity, loaded.provenance) == (first.identity, first.provenance)
    assert replace(first, trust=replace(first.trust, width_limit=1.01)).identity != first.identity


def test_equal_trainings_on_one_day_give_equal_files(mixtures, tmp_path, monkeypatch):
    for name, seconds in (("a", 1_700_000_000), ("b", 1_700_003_600)):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(seconds))
        nutrispec.train(mixtures(20), method="pls").save(tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@pytest.mark.parametrize("name", ["auto", "transferred", "cnn"])
def test_a_file_of_format_1_has_an_identity_and_no_date(name, tmp_path):
    model = nutrispec.load(SAVED / name / "model.nsm")
    model.save(tmp_path / "again.nsm")
    for path in (SAVED / name / "model.nsm", tmp_path / "again.nsm"):
        (facts,) = nutrispec.inspect(path)
        assert (facts["identity"], facts["date"]) == (model.identity, None)


def test_files_are_named_without_their_folders(mixtures, tmp_path, cli):
    data = mixtures(30)
    (folder := tmp_path / "private-client").mkdir()
    data.drop(columns=["fat", "protein", "carbs"]).to_csv(folder / "scans.csv", index=False)
    data[["sample_id", "fat"]].to_csv(lab := tmp_path / "lab.csv", index=False)
    for source in (folder, folder.glob("*.csv")):
        model = nutrispec.train(source, references=lab, method="pls")
        assert model.provenance.files.to_numpy().tolist() == [
            ["scans.csv", sha256(folder / "scans.csv")],
            ["lab.csv", sha256(lab)],
        ]
    model.save(path := tmp_path / "model.nsm")
    assert b"private-client" not in zipfile.ZipFile(path).read("nutrispec.json")
    assert "scans.csv" not in json.dumps(model.summary())  # which a server and an export give away
    shown = cli("inspect", path).stdout
    assert model.identity in shown and f"{sha256(lab)}  lab.csv" in shown


def test_a_manifest_brings_its_images(tmp_path):
    write_rig(simulate_rig(objects=2, views=1, size=32), tmp_path)
    found = Provenance.of(nutrispec.read(tmp_path / "manifest.csv"), tmp_path / "manifest.csv")
    files = [tmp_path / "manifest.csv", *tmp_path.rglob("*.png")]
    assert set(zip(found.names, found.hashes, strict=True)) == {(file.name, sha256(file)) for file in files}


def test_data_in_memory_is_hashed_by_its_content(mixtures):
    changed = mixtures(10)
    changed.loc[3, "fat"] += 0.01
    for prepare in (lambda frame: frame, nutrispec.read):
        first, same, other = (Provenance.of(None, prepare(x)) for x in (mixtures(10), mixtures(10), changed))
        assert first.hashes == same.hashes != other.hashes


def test_a_transferred_model_names_its_parent(mixture_model, mixtures):
    moved = nutrispec.transfer(mixture_model, mixtures(12, seed=2), signal="absorbance")
    assert moved.provenance.parent == mixture_model.identity != moved.identity
    assert moved.provenance.earlier == mixture_model.provenance
    assert f"transferred from model {mixture_model.identity}" in moved.identity_line


def test_a_later_field_at_its_default_keeps_the_hash(monkeypatch):
    monkeypatch.setattr(Part, "known", {})

    @dataclass
    class Old(Part, name="example"):
        weights: np.ndarray

    @dataclass
    class New(Part, name="example"):
        weights: np.ndarray
        reach: np.ndarray = field(default_factory=lambda: np.ones(3))

    weights = np.arange(6.0).reshape(2, 3)
    assert fingerprint(Old(weights)) == fingerprint(New(np.asfortranarray(weights)))
    assert fingerprint(Old(weights)) != fingerprint(New(weights, np.zeros(3)))


VALUES = st.recursive(st.none() | st.integers() | st.text("ab", max_size=2), lambda inner: st.lists(inner))


@given(VALUES, VALUES)
def test_other_content_has_another_hash(one, other):
    assert (fingerprint(one) == fingerprint(other)) == (one == other)


@pytest.mark.parametrize("folder", ["/home/private-client/encoder", r"C:\Users\private-client\encoder"])
def test_an_encoder_is_stored_without_its_path(folder):
    encoder = Encoder(folder, "", "0" * 64, 48)
    stored = encode(encoder, Payload())
    assert stored["fields"]["name"] == "encoder" and "private-client" not in json.dumps(stored)
    assert fingerprint(encoder) == fingerprint(Encoder("/elsewhere/copy", "", "0" * 64, 48))


def test_a_released_file_keeps_its_identity():
    """Logs and reports hold these. A changed default, or a migration that adds a field, would break that link."""
    known = {"auto": "93751208528116b2", "transferred": "749e2debb385ff08", "cnn": "fc2e01a39de33136"}
    assert {name: nutrispec.inspect(SAVED / name / "model.nsm")[0]["identity"] for name in known} == known
