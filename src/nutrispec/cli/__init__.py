"""The command. Each subcommand is a module here that parses, calls and prints."""

import atexit
import gc
import importlib
import logging
import os
import signal
import sys
from contextlib import suppress
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from nutrispec.errors import InputError
from nutrispec.outputs import printable
from nutrispec.progress import log
from nutrispec.version import __version__
from nutrispec.wording import speaking

_COMMANDS = (
    "demo inspect train predict evaluate validate monitor correct compare transfer suggest select bands "
    "photo foods meal export serve"
)
_STYLE: dict[str, Any] = {
    "add_completion": False,
    "pretty_exceptions_enable": False,
    "rich_markup_mode": None,
}


class _Notes(logging.Handler):
    """Prints each note once."""

    def __init__(self) -> None:
        super().__init__()
        self.seen: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self.seen:
            self.seen.add(message)
            print(printable(message), file=sys.stderr)


class _Commands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return _COMMANDS.split()

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        """Only the command that is asked for is loaded."""
        if cmd_name not in _COMMANDS.split():
            return None
        module = importlib.import_module(f"nutrispec.cli.{cmd_name}")
        holder = typer.Typer(**_STYLE)
        if hasattr(module, "app"):
            holder.add_typer(module.app, name=cmd_name)
        else:
            holder.command(cmd_name)(module.command)
        return typer.main.get_group(holder).commands[cmd_name]

    def invoke(self, ctx: Any) -> Any:
        """Bad input ends in one message and exit status 2."""
        log.addHandler(notes := _Notes())
        log.setLevel(logging.INFO)
        try:
            with speaking("command"):
                return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except InputError as error:
            message = str(error)
        except OSError as error:
            message = (
                f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}."
            )
        except MemoryError:
            message = (
                "There is not enough memory for this input. Use fewer rows, or a machine with more memory."
            )
        finally:
            log.removeHandler(notes)
        print(f"Error: {printable(message)}", file=sys.stderr)
        raise typer.Exit(2)


app = typer.Typer(cls=_Commands, no_args_is_help=True, **_STYLE)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"nutrispec {__version__}")
        raise typer.Exit


@app.callback()
def _nutrispec(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Calories and macronutrients from NIR spectra and food photos, with intervals and refusals."""


def main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # unwinds, so that drafts are removed
    gc.set_threshold(400_000)  # imports make half as many objects, and no garbage
    # Idle OpenBLAS threads spin for 2 to this power of cycles. By default that is 0.1 s, which slows the imports.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    status = None

    @atexit.register  # before any library's handler, and so it runs after them
    def leave() -> None:
        """Taking every module apart would add a twentieth to a short command."""
        if isinstance(status, int):
            with suppress(OSError, ValueError, AttributeError):  # the usual exit reports a stream that fails
                sys.stdout.flush()
                sys.stderr.flush()
                os._exit(status)

    try:
        app()
    except SystemExit as end:
        status = end.code
        raise
