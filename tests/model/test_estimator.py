import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from nutrispec import SpectralRegressor
from nutrispec.datasets.tecator import load_tecator

pytestmark = pytest.mark.filterwarnings("ignore:.*rows would be refused")

SCANS = load_tecator()[0][:60]
BANDS = pd.DataFrame(SCANS.values[:, ::4], columns=SCANS.axis[::4])
PROTEIN = SCANS.column("protein_pct").astype(float)


@parametrize_with_checks([SpectralRegressor(method="pls")])
def test_scikit_learn_checks(estimator, check):
    """No check is excepted. scikit-learn itself skips the array API's, unless SCIPY_ARRAY_API is set."""
    check(estimator)


@pytest.mark.parametrize("name", ["protein_pct", "Energy (kJ/g)", "id", "group", 7])
def test_a_name_changes_nothing(name):
    centred = PROTEIN - PROTEIN.mean()
    named = SpectralRegressor("pls").fit(BANDS, pd.Series(centred, name=name)).predict(BANDS)
    assert named == pytest.approx(SpectralRegressor("pls").fit(BANDS, centred).predict(BANDS))
    assert named.min() < -3


def test_no_row_or_value_is_left_out():
    bands, protein = BANDS.copy(), PROTEIN.copy()
    bands.iloc[3] = 10 ** -bands.iloc[3]
    protein[:2] = 0, 99.9
    fitted = SpectralRegressor("pls").fit(bands, protein).model_.record.outcome.references
    assert fitted.values[:, 0].tolist() == protein.tolist()


def test_any_headers_serve_and_their_order_is_checked():
    lettered = BANDS.set_axis([*"abcdefghijklmnopqrstuvwx", "fat"], axis=1)
    assert SpectralRegressor("pls").fit(lettered, PROTEIN).score(lettered, PROTEIN) > 0.8
    regressor = SpectralRegressor("pls").fit(BANDS, PROTEIN)
    assert np.array_equal(regressor.axis_, SCANS.axis[::4])
    with pytest.raises(ValueError, match="same order"):
        regressor.predict(BANDS.iloc[:, ::-1])
