"""What all responses share: protective headers, and errors as {"detail": "the cause"}."""

from __future__ import annotations

from dataclasses import dataclass

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nutrispec.errors import InputError, listing
from nutrispec.limits import MAX_UPLOAD_BYTES
from nutrispec.wording import option, speaking

MAX_JSON_BYTES = 16 * 1024**2  # parsed, it takes some twenty times as much memory
TOO_LARGE = (
    f"The request is too large. The limits are {MAX_UPLOAD_BYTES // 1024**2} MB of files and "
    f"{MAX_JSON_BYTES // 1024**2} MB of JSON. Send it in parts."
)
_POLICY = "default-src 'self'; img-src 'self' blob: data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
]


class WrongModelError(InputError):
    """Input that the chosen model cannot use, and that another served model can."""

    def __init__(self, message: str, suggested_model: str) -> None:
        super().__init__(message)
        self.suggested_model = suggested_model


@dataclass(frozen=True)
class Envelope:
    """Words messages for the service, adds the headers, and states the limits in Starlette's bare 413."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        too_large = False

        async def finished(message: Message) -> None:
            nonlocal too_large
            if message["type"] == "http.response.start":
                too_large = message["status"] == 413
                message["headers"] = [*message["headers"], *_HEADERS]
            if not too_large:
                await send(message)

        with speaking("service"):
            await self.app(scope, receive, finished)
        if too_large:
            await JSONResponse({"detail": TOO_LARGE}, 413)(scope, receive, send)


async def bad_input(request: Request, error: Exception) -> JSONResponse:
    more = {"suggested_model": error.suggested_model} if isinstance(error, WrongModelError) else {}
    return JSONResponse({"detail": str(error)} | more, 422)


async def bad_request(request: Request, error: Exception) -> JSONResponse:
    """FastAPI's own answer repeats the whole input, and fails if that holds a NaN."""
    assert isinstance(error, RequestValidationError)
    if isinstance(error.body, bytes):
        return JSONResponse({"detail": "Send JSON, with the header 'Content-Type: application/json'."}, 415)
    causes = [f"{_place(fault['loc'])}: {fault['msg']}" for fault in error.errors()]
    detail = listing(causes, 3).encode(errors="replace").decode()
    return JSONResponse({"detail": f"Check {detail}."}, 422)


def _place(location: tuple[int | str, ...]) -> str:
    """Pydantic's ("body", "values", 0, 3) as "the values field, at values.0.3"."""
    path = location[1:]
    if not path or not isinstance(path[0], str):
        return "the request"
    return option(path[0]) + (f", at {'.'.join(map(str, path))}" if len(path) > 1 else "")
