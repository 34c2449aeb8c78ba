"""Closing connections whose client has gone quiet. Uvicorn would wait for ever, with the upload on disk."""

from __future__ import annotations

import asyncio
import json

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

PATIENCE = 20.0  # seconds without a byte; a phone that changes networks is back sooner, or not at all


class ImpatientProtocol(H11Protocol):
    """It waits `PATIENCE` for each next piece of a request, and any time for the server's own work."""

    _timer: asyncio.TimerHandle

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._wait()

    def data_received(self, data: bytes) -> None:
        self._timer.cancel()
        self._wait()
        super().data_received(data)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def _wait(self) -> None:
        self._timer = self.loop.call_later(PATIENCE, self._close_if_stalled)

    def _close_if_stalled(self) -> None:
        if self.conn.their_state not in (h11.IDLE, h11.SEND_BODY) or not self.transport.is_reading():
            self._wait()
            return
        if self.conn.our_state is h11.SEND_RESPONSE:
            self._say_why()
        self.transport.close()

    def _say_why(self) -> None:
        body = json.dumps({"detail": f"The upload stalled for {PATIENCE:g} s. Send it again."}).encode()
        headers = {
            "content-type": "application/json",
            "content-length": str(len(body)),
            "connection": "close",
        }
        head = h11.Response(status_code=408, reason="Request Timeout", headers=list(headers.items()))
        for event in (head, h11.Data(body), h11.EndOfMessage()):
            self.transport.write(self.conn.send(event) or b"")
