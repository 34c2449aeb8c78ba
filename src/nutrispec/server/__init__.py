"""The HTTP service and its page."""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use

if TYPE_CHECKING:
    from nutrispec.server.app import create_app
    from nutrispec.server.guard import Access, is_loopback
    from nutrispec.server.listener import listen, url_of, web_server
    from nutrispec.server.served import load_served
else:
    __getattr__ = on_first_use(__name__)
