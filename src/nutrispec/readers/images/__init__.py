"""Photos, band images and their manifests."""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use

if TYPE_CHECKING:
    from nutrispec.readers.images.files import FileCapture, is_image
    from nutrispec.readers.images.folders import manifest_in
    from nutrispec.readers.images.manifest import Sources, holds_images, read_captures
else:
    __getattr__ = on_first_use(__name__)
