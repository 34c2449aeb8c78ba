"""The Tecator meat spectra: public domain, with the note in data/TECATOR_PERMISSION.txt."""

from pathlib import Path

from nutrispec.readers import read_spectra
from nutrispec.samples import Spectra

TECATOR_CSV = Path(__file__).parent / "data" / "tecator.csv"
_TRAINING_ROWS = 172


def load_tecator() -> tuple[Spectra, Spectra]:
    """The official 172 training and 43 test scans, in absorbance."""
    spectra = read_spectra(TECATOR_CSV, signal="absorbance")
    return spectra[:_TRAINING_ROWS], spectra[_TRAINING_ROWS:]
