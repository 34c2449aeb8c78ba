"""Every method, by name."""

import dataclasses
import importlib
import typing
from collections.abc import Iterable, Mapping
from types import ModuleType
from typing import Any

from nutrispec.errors import InputError, suggestion
from nutrispec.wording import option

_METHODS = {
    "spectra": {
        "auto": "spectral.blend.auto",
        "pls": "spectral.pls.fitting",
        "knn": "spectral.baselines.knn",
        "linear": "spectral.baselines.linear",
        "tree": "spectral.baselines.tree",
        "forest": "spectral.baselines.forest",
        "xgboost": "spectral.baselines.boosting",
        "cnn1d": "spectral.nets.cnn1d",
        "multimodal": "spectral.nets.multimodal",
        "mlp": "spectral.nets.mlp",
        "uncertainty-mlp": "spectral.nets.uncertainty_mlp",
    },
    "images": {
        "auto": "imaging.heads.auto",
        "cnn": "imaging.cnn.small",
        "vgg16": "imaging.cnn.vgg16",
        "encoder": "imaging.heads.probe",
        "wi-hsnn": "imaging.wi_hsnn.training",
    },
}
_SPECTRAL_CLASSIFIERS = {"auto": "spectral.classes.auto", "pls": "spectral.classes.pls"}
_TAKING_KNOWN = ("auto", "encoder")  # of the methods for images
COMPARATORS_ONLY = ("knn", "linear", "tree", "forest", "xgboost")  # these cannot be saved
# What these learn depends on the luck of the seed, so one training of them settles no comparison.
NETWORKS = ("cnn1d", "multimodal", "mlp", "uncertainty-mlp", "cnn", "vgg16", "wi-hsnn")


def method_names(kind: str) -> list[str]:
    return list(_METHODS[kind])


def find_method(kind: str, name: str, labelled: bool = False) -> ModuleType:
    """The module with the method's `Settings` and `fit`. `kind` is "spectra" or "images"."""
    if name not in _METHODS[kind]:
        raise InputError(f"There is no method '{name}' for {kind}. {suggestion(name, _METHODS[kind])}")
    modules = _SPECTRAL_CLASSIFIERS if labelled and kind == "spectra" else _METHODS[kind]
    if name not in modules:
        able = " or ".join(option("method", other) for other in modules)
        raise InputError(
            f"Method '{name}' predicts quantities only. To learn a label from spectra, give {able}."
        )
    return importlib.import_module(f"nutrispec.{modules[name]}")


def check_takes_known(name: str) -> None:
    if name not in _TAKING_KNOWN:
        able = " or ".join(option("method", other) for other in _TAKING_KNOWN)
        raise InputError(f"Method '{name}' cannot use {option('known')}. Leave that out, or give {able}.")


def check_options(methods: Iterable[ModuleType], options: Mapping[str, Any]) -> None:
    """Each option must belong to at least one of the methods, and suit it."""
    known = {"device"}  # any method may be told where to run; most have only the CPU
    for method in methods:
        known |= {field.name for field in dataclasses.fields(make_settings(method, options))}
    for name in options:
        if name.replace("-", "_") not in known:
            raise InputError(f"The chosen methods have no option '{name}'. {suggestion(name, sorted(known))}")


def make_settings(method: ModuleType, options: Mapping[str, Any]) -> Any:
    """The method's settings, from the options that are its own. Text is converted to each field's type."""
    hints, values = typing.get_type_hints(method.Settings), {}
    for name, value in options.items():
        if (field := name.replace("-", "_")) in hints:
            try:
                values[field] = _convert(value, hints[field]) if isinstance(value, str) else value
            except (ValueError, KeyError) as error:
                raise InputError(f"Option '{name}' cannot be '{value}': it takes {hints[field]}.") from error
    return method.Settings(**values)


def _convert(text: str, hint: Any) -> Any:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is tuple:
        return tuple(_convert(part.strip(), arguments[0]) for part in text.split(","))
    if origin is typing.Literal:
        return {str(choice): choice for choice in arguments}[text]
    if arguments:  # a union: the first type that fits
        for argument in arguments[:-1]:
            try:
                return _convert(text, argument)
            except (ValueError, KeyError):
                continue
        return _convert(text, arguments[-1])
    if hint is bool:
        return {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}[
            text.casefold()
        ]
    return {"none": None}[text.casefold()] if hint is type(None) else hint(text)
