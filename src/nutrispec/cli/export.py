from pathlib import Path
from typing import Annotated

from typer import Option

from nutrispec.cli.options import ModelFile, ShowRejected
from nutrispec.outputs import Kind, check_outputs
from nutrispec.progress import note


def command(
    model: ModelFile,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE.onnx", help="The file to write.")],
    show_rejected: ShowRejected = False,
) -> None:
    """Write a model as one ONNX file, from spectra or pixels to values, intervals and a verdict."""
    from nutrispec.model.export import export

    check_outputs({output: Kind.EXPORT}, [model])
    export(model, output, show_rejected=show_rejected)
    note(f"Wrote {output}. Its metadata says what to feed it and what its outputs mean.")
