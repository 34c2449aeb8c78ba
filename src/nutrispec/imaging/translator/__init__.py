"""Band translators: UV and NIR images predicted from RGB."""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use

if TYPE_CHECKING:
    from nutrispec.imaging.translator.predictor import PredictedCapture, Translator
    from nutrispec.imaging.translator.quality import psnr
    from nutrispec.imaging.translator.scores import score_translator, typical_and_worst
else:
    __getattr__ = on_first_use(__name__)
