"""Calories and macronutrients from NIR spectra and food photos, with intervals and refusals."""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use
from nutrispec.version import __version__ as __version__

if TYPE_CHECKING:
    from nutrispec.errors import InputError
    from nutrispec.imaging.translator.predictor import Translator
    from nutrispec.model.classifier import SpectralClassifier
    from nutrispec.model.data import read
    from nutrispec.model.estimator import SpectralRegressor
    from nutrispec.model.export import export
    from nutrispec.model.identity import Provenance
    from nutrispec.model.model import Model, load
    from nutrispec.model.performance import Performance
    from nutrispec.model.translators import load_translator
    from nutrispec.parallel import cluster
    from nutrispec.report.cube import write_map
    from nutrispec.report.evaluation import write_evaluation
    from nutrispec.report.monitoring import write_monitoring
    from nutrispec.report.selection import write_selection
    from nutrispec.report.training import write_training_report
    from nutrispec.report.validation import write_validation
    from nutrispec.samples.captures import Captures
    from nutrispec.samples.spectra import Spectra
    from nutrispec.workflows.average import predict_average
    from nutrispec.workflows.bands import predict_bands, train_bands
    from nutrispec.workflows.cube import NutrientMap, predict_cube
    from nutrispec.workflows.evaluation.evaluate import evaluate
    from nutrispec.workflows.evaluation.result import Evaluation
    from nutrispec.workflows.foods import foods
    from nutrispec.workflows.inspection import inspect
    from nutrispec.workflows.maintain.references import with_references
    from nutrispec.workflows.maintain.suggest import suggest
    from nutrispec.workflows.maintain.transfer import transfer
    from nutrispec.workflows.maintain.validate import Validation, validate
    from nutrispec.workflows.meal.total import meal
    from nutrispec.workflows.photo import photo
    from nutrispec.workflows.routine.compare import Comparison, compare
    from nutrispec.workflows.routine.correct import correct
    from nutrispec.workflows.routine.log import log_predictions
    from nutrispec.workflows.routine.monitor import Monitoring, monitor
    from nutrispec.workflows.selection.select import Selection, select
    from nutrispec.workflows.train import train
else:
    __getattr__ = on_first_use(__name__)

__all__ = [
    "Captures",
    "Comparison",
    "Evaluation",
    "InputError",
    "Model",
    "Monitoring",
    "NutrientMap",
    "Performance",
    "Provenance",
    "Selection",
    "Spectra",
    "SpectralClassifier",
    "SpectralRegressor",
    "Translator",
    "Validation",
    "cluster",
    "compare",
    "correct",
    "evaluate",
    "export",
    "foods",
    "inspect",
    "load",
    "load_translator",
    "log_predictions",
    "meal",
    "monitor",
    "photo",
    "predict_average",
    "predict_bands",
    "predict_cube",
    "read",
    "select",
    "suggest",
    "train",
    "train_bands",
    "transfer",
    "validate",
    "with_references",
    "write_evaluation",
    "write_map",
    "write_monitoring",
    "write_selection",
    "write_training_report",
    "write_validation",
]


def __dir__() -> list[str]:
    return __all__
