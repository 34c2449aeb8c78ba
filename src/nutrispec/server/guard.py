"""Who may ask: checks of Host, Origin and the token, made before any of a request's body is read."""

from __future__ import annotations

import ipaddress
import re
import secrets
import socket
from dataclasses import dataclass, field

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from nutrispec.errors import InputError

_OPEN_PATHS = re.compile(r"/(health|openapi\.json|page/[\w/]+\.\w+)?")  # these say nothing of the models
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::\d+)?")
_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://" + _HOST.pattern)
_TOKEN = re.compile(r"[!-~]{8,}")
_MAKE_TOKEN = 'Make one with: python -c "import secrets; print(secrets.token_urlsafe())"'


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    return address.is_loopback if (address := _address(host)) else host.lower() == "localhost"


@dataclass(frozen=True)
class Access:
    host: str = "127.0.0.1"  # the address to listen on
    token: str | None = field(default=None, repr=False)
    names: tuple[str, ...] = ()  # further names that clients know the server by
    origins: tuple[str, ...] = ()  # other sites whose pages may call it

    def __post_init__(self) -> None:
        outside = [name for name in (self.host, *self.names) if not is_loopback(name)]
        if outside and self.token is None:
            raise InputError(
                f"Other machines could reach the server at '{outside[0]}', so it needs a token. "
                f"Set NUTRISPEC_TOKEN, or give --token. {_MAKE_TOKEN}"
            )
        if self.token is not None and not _TOKEN.fullmatch(self.token):
            raise InputError(f"A token needs 8 or more ASCII characters, and no spaces. {_MAKE_TOKEN}")
        for name in self.names:
            if ":" in name or not _HOST.fullmatch(name.lower()):
                raise InputError(f"--allow-host takes a bare name, such as lab.example.org; found '{name}'.")
        for origin in self.origins:
            if not _ORIGIN.fullmatch(origin):
                raise InputError(
                    "--allow-origin takes one site, in lower case and with no path, such as "
                    f"https://app.example.org; found '{origin}'."
                )

    def knows(self, host_header: str) -> bool:
        """A hostile site can point a name of its own at this machine, but it cannot own a bare address."""
        if not (match := _HOST.fullmatch(host_header)):
            return False
        name = match[1] or match[2]
        if is_loopback(name) or name in map(str.lower, self.names):
            return True
        machine = socket.gethostname().lower()
        own = name in (self.host.lower(), machine, f"{machine}.local")
        return not is_loopback(self.host) and (own or _address(name) is not None)


@dataclass(frozen=True)
class Guard:
    app: ASGIApp
    access: Access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(Headers(scope=scope), scope["path"]) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, send)

    def _refusal(self, headers: Headers, path: str) -> JSONResponse | None:
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if not self.access.knows(host):
            detail = f"This server does not answer to the Host '{host}'. --allow-host adds a name."
            return JSONResponse({"detail": detail}, 400)
        if origin not in (None, f"http://{host}", f"https://{host}", *self.access.origins):
            detail = f"Pages from the Origin '{origin}' may not call this server. --allow-origin adds a site."
            return JSONResponse({"detail": detail}, 403)
        if self.access.token is None or _OPEN_PATHS.fullmatch(path):
            return None
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and secrets.compare_digest(given.encode(), self.access.token.encode()):
            return None
        detail = "The token is missing or wrong. Send it as the header 'Authorization: Bearer TOKEN'."
        return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
