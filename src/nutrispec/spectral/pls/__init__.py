"""Method `pls`: partial least squares."""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use

if TYPE_CHECKING:
    from nutrispec.spectral.pls.search import choose_models, joined
else:
    __getattr__ = on_first_use(__name__)
