from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nutrispec.cli.foods import MyFoods
from nutrispec.errors import require
from nutrispec.progress import note


def command(
    models: Annotated[
        list[Path] | None, Argument(metavar="[MODEL]...", help="Model files. Default: the demo model.")
    ] = None,
    host: Annotated[str, Option(help="The address to listen on. Any other needs a token.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    token: Annotated[
        str | None, Option(envvar="NUTRISPEC_TOKEN", help="A secret that every client must send.")
    ] = None,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="Another name for this server, such as a proxy's.")
    ] = None,
    allow_origin: Annotated[
        list[str] | None, Option(metavar="URL", help="Another site whose pages may call this server.")
    ] = None,
    photo: Annotated[bool, Option(help="Name foods in photos, as `nutrispec photo` does.")] = True,
    my_foods: MyFoods = None,
    log: Annotated[Path | None, Option(metavar="FILE", help="Append every prediction to this log.")] = None,
) -> None:
    """Serve models over HTTP, with an OpenAPI description and a page for phones and desktops."""
    for module in ("fastapi", "python_multipart", "uvicorn"):
        require(module, "serve")
    from nutrispec.server import Access, create_app, is_loopback, listen, load_served, url_of, web_server

    access = Access(host, token, tuple(allow_host or ()), tuple(allow_origin or ()))
    served = load_served(models or ())
    app = create_app(served, access, photo=photo, my_foods=my_foods, log=log)
    with listen(host, port) as listener:
        if not is_loopback(host):
            note("Plain HTTP shows the token and the uploads to the network. Put a TLS proxy in front.")
        names = ", ".join([one.name for one in served] + ["photo"] * photo)
        note(f"Serving {names} at {url_of(listener)} (Ctrl+C stops it)")
        web_server(app).run([listener])
