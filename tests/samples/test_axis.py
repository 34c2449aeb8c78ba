import numpy as np
import pytest

from nutrispec import InputError, Spectra

AXIS = np.arange(900.0, 1000, 2)


def smooth(axis, **choices):
    return Spectra.from_arrays(0.5 + 0.2 * np.sin(axis / 15), axis, **choices)


@pytest.mark.parametrize("axis", [np.arange(880.5, 1020, 1.3), np.arange(1010.0, 890, -3), AXIS + 0.004])
def test_a_covering_grid_is_resampled(axis):
    assert smooth(axis).on_axis(AXIS).values == pytest.approx(smooth(AXIS).values, abs=1e-4)


@pytest.mark.parametrize(
    ("axis", "message"),
    [
        (AXIS + 10, "covers 910"),
        (AXIS[:-5], "covers"),
        (np.arange(890.0, 1020, 12), "coarser"),
        (np.delete(AXIS, slice(10, 20)), "coarser"),
    ],
)
def test_other_grids_are_refused(axis, message):
    with pytest.raises(InputError, match=message):
        smooth(axis).on_axis(AXIS)


def test_signals_convert_only_when_both_are_known():
    reflectance = smooth(AXIS, signal="reflectance")
    assert reflectance.as_signal("absorbance").values == pytest.approx(-np.log10(reflectance.values))
    assert reflectance.as_signal("unknown") is reflectance
    with pytest.raises(InputError, match="cannot be converted"):
        smooth(AXIS, signal="counts").as_signal("absorbance")
