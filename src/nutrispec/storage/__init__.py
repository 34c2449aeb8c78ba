"""The model file."""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use

if TYPE_CHECKING:
    from nutrispec.storage.archive import load_part, save_part
    from nutrispec.storage.fingerprint import DESCRIPTIVE
else:
    __getattr__ = on_first_use(__name__)
