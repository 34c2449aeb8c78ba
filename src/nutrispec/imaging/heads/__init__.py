"""Methods `auto` and `encoder` for images: small heads on a frozen encoder."""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use

if TYPE_CHECKING:
    from nutrispec.imaging.heads.training import camera_gain
    from nutrispec.imaging.heads.views import POOLED, Viewer
    from nutrispec.imaging.heads.vocabulary import Vocabulary
else:
    __getattr__ = on_first_use(__name__)
