"""The page's own files."""

from pathlib import Path

from fastapi import APIRouter, HTTPException
from fastapi.responses import Response

_PAGE = Path(__file__).parents[1] / "page"
# Stated here, since the system's own table of types is often wrong about scripts on Windows.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def page_routes() -> APIRouter:
    """The files are read once, so that no request reaches the file system."""
    router = APIRouter()
    files = {
        path.relative_to(_PAGE).as_posix(): (path.read_bytes(), _TYPES[path.suffix])
        for path in _PAGE.rglob("*")
        if path.suffix in _TYPES
    }

    @router.get("/page/{name:path}")
    async def page_file(name: str) -> Response:
        if name not in files:
            raise HTTPException(404)
        content, media_type = files[name]
        return Response(content, media_type=media_type)

    @router.get("/")
    async def page() -> Response:
        return await page_file("index.html")

    return router
