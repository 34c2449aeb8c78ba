"""Calories and macronutrients from NIR spectra and food photos, with intervals and refusals."""

import importlib
from typing import Any

# Each public name and its module, imported on first use so that the command starts quickly.
_PUBLIC = {
    "InputError": "errors",
    "Model": "model.model",
    "SpectralRegressor": "model.estimator",
    "Spectra": "samples.spectra",
    "cluster": "parallel",
    "evaluate": "workflows.evaluation.evaluate",
    "export": "model.export",
    "inspect": "workflows.inspection",
    "load": "model.model",
    "meal": "workflows.meal",
    "photo": "workflows.photo",
    "predict_average": "workflows.average",
    "predict_cube": "workflows.cube",
    "predict_bands": "workflows.bands",
    "read": "model.data",
    "select": "workflows.selection.select",
    "suggest": "workflows.maintain.suggest",
    "train": "model.training",
    "train_bands": "workflows.bands",
    "transfer": "workflows.maintain.transfer",
    "validate": "workflows.maintain.validate",
    "write_evaluation": "report.evaluation",
    "write_training_report": "report.training",
}
__all__ = list(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'nutrispec' has no attribute '{name}'")
    return getattr(importlib.import_module(f"nutrispec.{_PUBLIC[name]}"), name)


def __dir__() -> list[str]:
    return __all__
