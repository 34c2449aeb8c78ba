"""Training, predicting, saving and exporting a model."""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use

if TYPE_CHECKING:
    from nutrispec.model.classifier import SpectralClassifier
    from nutrispec.model.data import Data, Table, read, read_samples
    from nutrispec.model.estimator import SpectralRegressor
    from nutrispec.model.identity import Provenance
    from nutrispec.model.image_input import ImageInput
    from nutrispec.model.model import Model, as_model, load
    from nutrispec.model.performance import Performance, Scores
    from nutrispec.model.plan import Plan, kind_of, read_training_data
    from nutrispec.model.record import Outcome, TrainingRecord
    from nutrispec.model.registry import (
        COMPARATORS_ONLY,
        NETWORKS,
        check_options,
        check_takes_known,
        find_method,
        make_settings,
        method_names,
    )
    from nutrispec.model.rig_references import corrected, given_references, read_shading
    from nutrispec.model.spectral_input import SpectralInput
    from nutrispec.model.training import fit_model
    from nutrispec.model.translators import choose_bands, load_translator, train_fold_translator
else:
    __getattr__ = on_first_use(__name__)
