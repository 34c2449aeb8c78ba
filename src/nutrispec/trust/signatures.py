"""The shapes that common instrument faults add to a spectrum.

A small fault can bias a prediction while the scan stays as close to the training set as an unusual but sound
one. What gives it away is the direction in which it differs.
"""

import numpy as np

CAUSES = (
    "looks shifted along the wavelength axis; check the instrument's wavelength calibration",
    "looks distorted by stray light; shield the sample, take a new dark reference and scan again",
    "has a tilted baseline; take a new white reference and scan again",
    "has a step between two bands; check the detectors, and that the sample kept still",
)
_MOST_STEPS = 256


def signatures(scans: np.ndarray) -> list[np.ndarray]:
    """For each of CAUSES, (shapes, bands)."""
    bands = np.arange(scans.shape[1])
    # Stray light lowers absorbance in proportion to 10 to the absorbance.
    stray = 10 ** np.clip(scans - scans.mean(axis=1, keepdims=True), -2, 2)
    steps = bands >= bands[1 :: -(-len(bands) // _MOST_STEPS), None]
    return [
        np.gradient(scans.mean(axis=0))[None],
        stray.mean(axis=0)[None],
        bands[None] - bands.mean(),
        1.0 * steps,
    ]
