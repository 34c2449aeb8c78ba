"""What a model of spectra leans on: the sections of its training report that have a wavelength axis."""

import numpy as np

from nutrispec.method import ComponentSearch
from nutrispec.model import Model, SpectralInput, TrainingRecord
from nutrispec.report.charts import GREY, ORANGE, Axis, Band, Chart, Line, Points, Rule
from nutrispec.report.page import Section
from nutrispec.spectral import segments
from nutrispec.workflows.evaluation import wavelength_importance

_WAVELENGTH = Axis("wavelength, nm")
_RIDGE_PITCH = 44  # pixels from one target's curve to the next

_COMPONENTS = (
    "The held-out error with each number of components, on the chosen preprocessing. The fewest that do about as "
    "well as the best are taken. The coefficients include any derivative filter, so they apply to the spectrum or "
    "to its SNV directly. Jagged ones are a sign of fitting noise."
)
_IMPORTANCE = (
    "Importance is how far each prediction moves when a narrow stretch of the spectrum changes by its usual local "
    "variation. Each curve is scaled to its own peak. It shows what the model leans on, not the chemistry."
)


def spectral_sections(model: Model, inputs: SpectralInput, record: TrainingRecord) -> list[Section]:
    charts = [chart for search in record.searches for chart in _search_charts(search, inputs.axis)]
    return [
        Section("Components and coefficients", [_COMPONENTS, *charts] if charts else []),
        Section(
            "Important wavelengths", [_IMPORTANCE, _envelope(inputs), *_importance(model, inputs, record.x)]
        ),
    ]


def _search_charts(search: ComponentSearch, axis: np.ndarray) -> list[Chart]:
    counts = np.arange(1, len(search.errors) + 1)
    chosen = f"chosen: {search.chosen}"
    marks = [
        Line(counts, search.errors),
        Points(search.chosen, search.errors[search.chosen - 1], [chosen], 5, colour=ORANGE, name=chosen),
    ]
    error = Axis("share of wrong labels" if search.target == "label" else "RMSE", low=0)
    charts = [Chart(f"{search.target}: error by component", Axis("components", whole=True), error, marks)]
    if search.coefficients is not None:
        lines = [Line(axis[bands], search.coefficients[bands], 1) for bands in segments(axis)]
        size = Axis(f"coefficient, on the {'SNV' if search.snv else 'spectrum'}")
        charts.append(Chart(f"{search.target}: coefficients", _WAVELENGTH, size, [Rule(y=0), *lines]))
    return charts


def _envelope(inputs: SpectralInput) -> Chart:
    marks: list[Band | Line] = []
    for bands in segments(inputs.axis):
        low, median, high = inputs.envelope[:, bands]
        at = inputs.axis[bands]
        marks += [Band(at, low, high, colour=GREY, name="1% to 99%"), Line(at, median, name="median")]
    return Chart(
        "Training scans", _WAVELENGTH, Axis("signal" if inputs.signal == "unknown" else inputs.signal), marks
    )


def _importance(model: Model, inputs: SpectralInput, x: np.ndarray) -> list[Chart]:
    centres, effects = wavelength_importance(model.predictor, x, inputs.axis)
    if not effects.any():
        return []
    names = [*model.panel.names, "label"][: effects.shape[1]]
    ridges = [
        Band(centres, -row, 0.9 * one / (one.max() or 1) - row, 0.8) for row, one in enumerate(effects.T)
    ]
    rows = Axis("", ticks={0.4 - row: name for row, name in enumerate(names)})
    return [Chart("Importance", _WAVELENGTH, rows, ridges, height=max(220, _RIDGE_PITCH * len(names)))]
