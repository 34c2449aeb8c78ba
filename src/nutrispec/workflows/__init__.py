"""Jobs built on models: evaluation, selection, validation, transfer and more."""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use

if TYPE_CHECKING:
    from nutrispec.workflows.average import predict_average
    from nutrispec.workflows.bands import TranslatorTest, compare_bands, predict_bands, train_bands
    from nutrispec.workflows.cube import NutrientMap, predict_cube
    from nutrispec.workflows.foods import MAX_RESULTS
    from nutrispec.workflows.inspection import inspect
    from nutrispec.workflows.photo import photo_captures
else:
    __getattr__ = on_first_use(__name__)
