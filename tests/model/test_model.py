import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

import nutrispec
from nutrispec import InputError
from nutrispec.storage import archive


@pytest.fixture(scope="module")
def saved(mixture_model, tmp_path_factory):
    mixture_model.save(path := tmp_path_factory.mktemp("model") / "model.nsm")
    return path


@pytest.mark.parametrize("method", ["auto", "pls"])
@pytest.mark.parametrize(("rows", "bands"), [(9, 40), (30, 2), (30, 6)])
def test_the_smallest_sets_train(method, rows, bands, mixtures):
    data = mixtures(rows)
    data = data[[*data.columns[:2], *data.columns[11 :: 40 // bands // 2 or 1][:bands]]]
    spectra = nutrispec.Spectra.from_arrays(data.iloc[:, 2:], data.columns[2:], table=data[["fat"]])
    result = nutrispec.train(spectra, method=method).predict(spectra, show_rejected=True)
    assert np.isfinite(result[["fat", "fat_low", "fat_high"]]).all(axis=None)
    assert np.corrcoef(result.fat, data.fat)[0, 1] > 0.8


def test_ranges_and_dead_bands(mixtures):
    data, test = mixtures(), mixtures(20, seed=1)
    for table in (data, test):
        table.iloc[:, -8:] = 0.0
    assert nutrispec.train(data).predict(test).accepted.mean() > 0.8
    model = nutrispec.train(data, ranges=[(900, 940), (960, 1000)], targets="fat")
    assert len(model.inputs.axis) == 22
    assert np.abs(model.predict(test.iloc[:, :-10]).fat - test.fat).mean() < 0.3


def test_one_bad_row_or_file_is_rejected_alone(mixture_model, mixtures, tmp_path):
    test = mixtures(4, seed=1).astype({"920": object})
    expected = mixture_model.predict(test, show_rejected=True).fat
    test.iloc[:2, :20].to_csv(tmp_path / "short.csv", index=False)
    test.loc[1, "920"] = "oops"
    test.to_csv(tmp_path / "scans.csv", index=False)
    result = mixture_model.predict([tmp_path / "scans.csv", tmp_path / "short.csv"], show_rejected=True)
    assert result.fat[[0, 2, 3]].to_numpy() == pytest.approx(expected[[0, 2, 3]])
    assert result.fat[[1, 4, 5]].isna().all()
    assert "oops" in result.reason[1]
    assert "covers 900-960 nm" in result.reason[4]
    with pytest.raises(InputError, match="covers 900-960 nm"):
        mixture_model.predict(tmp_path / "short.csv")


def test_stated_reflectance_is_converted(mixture_model, mixtures):
    test = nutrispec.read(mixtures(5, seed=1))
    reflectance = nutrispec.Spectra.from_arrays(
        10**-test.values, test.axis, ids=test.ids, signal="reflectance"
    )
    pd.testing.assert_frame_equal(mixture_model.predict(reflectance), mixture_model.predict(test))


@given(st.floats(0, 0.999), st.booleans())
def test_a_damaged_file_is_refused_or_unharmed(saved, mixture_model, place, cut):
    data = bytearray(saved.read_bytes())
    at = int(place**4 * len(data))
    data[at:] = b"" if cut else bytes([data[at] ^ 0x55]) + data[at + 1 :]
    (damaged := saved.with_name("damaged.nsm")).write_bytes(data)
    try:
        assert nutrispec.load(damaged).check_output() == pytest.approx(mixture_model.check_output())
    except InputError as error:
        assert "damaged.nsm" in str(error)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda manifest: manifest.update(format_version=99), "Upgrade"),
        (lambda manifest: manifest["content"]["fields"]["panel"].update(part="os.system"), "does not know"),
        (
            lambda manifest: manifest["content"]["fields"]["trust"]["fields"]["intervals"]["fields"].pop(
                "difficulty"
            ),
            "stored answer",
        ),
        (lambda manifest: manifest["content"]["fields"].update(colour="red"), "has colour.*Upgrade"),
    ],
)
def test_a_changed_manifest_is_refused(saved, tmp_path, change, message):
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(tmp_path / "new.nsm", "w") as new:
        change(manifest := json.loads(old.read("nutrispec.json")))
        new.writestr("nutrispec.json", json.dumps(manifest))
        new.writestr("arrays.safetensors", old.read("arrays.safetensors"))
    with pytest.raises(InputError, match=message):
        nutrispec.load(tmp_path / "new.nsm")


def test_an_oversized_file_is_refused(saved, monkeypatch):
    monkeypatch.setattr(archive, "MAX_MODEL_BYTES", 1000)
    with pytest.raises(InputError, match="over the limit"):
        nutrispec.load(saved)


@pytest.mark.filterwarnings("ignore:.*would be refused")
def test_the_scikit_learn_estimator(mixtures):
    data, estimator = mixtures(), clone(nutrispec.SpectralRegressor(method="pls"))
    x = data.iloc[:, 4:]
    assert cross_val_score(estimator, x.to_numpy(), data.fat.to_numpy(), cv=3).min() > 0.99
    assert estimator.fit(x, data[["fat", "protein"]], groups=np.arange(60) // 2).predict(x).shape == (60, 2)
    assert estimator.model_.validation.groups == 30
    with pytest.warns(UserWarning, match="60 of 60 rows would be refused"):
        estimator.predict(10**-x)
