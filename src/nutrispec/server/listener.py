"""The listening socket, and uvicorn on it."""

from __future__ import annotations

import os
import socket

import uvicorn
from starlette.types import ASGIApp

from nutrispec.errors import InputError
from nutrispec.server.stalls import ImpatientProtocol

MAX_CONNECTIONS = 256  # further ones get 503


def listen(host: str, port: int) -> socket.socket:
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        # Only if the protocol is stated does asyncio turn off Nagle's algorithm, which costs 40 ms an answer.
        listener = socket.socket(family, kind, protocol)
        try:
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name == "posix")
            listener.bind(address)
            listener.listen()
        except OSError:
            listener.close()
            raise
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"Cannot listen on {host}, port {port} ({error}). Change --host or --port."
        ) from error
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = socket.gethostname() if host in ("0.0.0.0", "::") else host
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def web_server(app: ASGIApp) -> uvicorn.Server:
    """Start it with `run([listener])`. It logs no requests."""
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        http=ImpatientProtocol,
        ws="none",
        limit_concurrency=MAX_CONNECTIONS,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=5,
    )
    return uvicorn.Server(config)
