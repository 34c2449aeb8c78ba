import numpy as np
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from nutrispec import SpectralClassifier
from nutrispec.datasets.tecator import load_tecator

pytestmark = pytest.mark.filterwarnings("ignore:.*rows would be refused")

SCANS = load_tecator()[0][:90]
BANDS = SCANS.values[:, ::4]
GRADES = np.where(SCANS.column("fat_pct").astype(float) > 20, 10, 2)


@parametrize_with_checks([SpectralClassifier()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("method", ["auto", "pls"])
def test_it_grades_real_meat_in_cross_validation(method):
    assert cross_val_score(SpectralClassifier(method), BANDS, GRADES, cv=3).mean() > 0.9


def test_only_the_table_refuses():
    classifier = SpectralClassifier().fit(BANDS, GRADES)
    foreign = BANDS[:3, ::-1]
    with pytest.warns(UserWarning, match="3 of 3 rows would be refused"):
        assert set(classifier.predict(foreign)) <= {2, 10}
    assert classifier.predict_table(foreign).label.isna().all()
