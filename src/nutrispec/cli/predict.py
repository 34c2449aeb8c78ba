from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from nutrispec.cli.destinations import check_files, check_table
from nutrispec.cli.options import (
    Data,
    Group,
    ModelFile,
    OutputFormat,
    Scheduler,
    ShowRejected,
    Signal,
    Wavelengths,
    XUnit,
)
from nutrispec.cli.printing import Format, emit
from nutrispec.errors import InputError, listing
from nutrispec.outputs import Kind, is_stream
from nutrispec.progress import note

if TYPE_CHECKING:
    import pandas as pd

    from nutrispec.model import Model
    from nutrispec.workflows import NutrientMap

_MAP_SUFFIXES = (".hdr", ".tif", ".tiff", ".png")


def command(
    model: ModelFile,
    data: Data,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            help="Write CSV here, or JSON by its suffix. For a cube's map: .hdr, .tif or .png.",
        ),
    ] = None,
    form: OutputFormat = None,
    show_rejected: ShowRejected = False,
    diagnostics: Annotated[
        bool,
        Option("--diagnostics", help="Add leverage, residual and neighbour distance. Past 1 is rejected."),
    ] = False,
    log: Annotated[
        Path | None,
        Option(metavar="FILE", help="Also append to this log, with the time and the model's identity."),
    ] = None,
    average: Annotated[
        bool, Option("--average", help="One row for each sample: merge scans that share an id, or --group.")
    ] = False,
    group: Group = None,
    known: Annotated[
        list[str] | None,
        Option(
            metavar="NUMBER|COL", help="The model's known quantity, such as the weight: once for each photo."
        ),
    ] = None,
    white: Annotated[
        Path | None, Option(metavar="FILE", help="The white reference of a cube, or a rig's new one.")
    ] = None,
    dark: Annotated[Path | None, Option(metavar="FILE", help="The dark reference, likewise.")] = None,
    flat: Annotated[Path | None, Option(metavar="FILE", help="A rig's new flat reference.")] = None,
    signal: Signal = None,
    x_unit: XUnit = None,
    wavelengths: Wavelengths = None,
    scheduler: Scheduler = None,
) -> None:
    """Predict values with intervals and a verdict: one row for each scan or photo, or a map of a cube."""
    from nutrispec.model import load
    from nutrispec.parallel import cluster

    loaded = load(model)
    for_rig = bool(flat or ((white or dark) and loaded.inputs.kind == "images"))
    mapping = bool(((white or dark) and not for_rig) or (output and output.suffix.lower() in _MAP_SUFFIXES))
    if group is not None and not average:
        raise InputError("--group says which scans to merge. Add --average.")
    if mapping and wavelengths is not None:
        raise InputError(
            "A cube's wavelengths come from its header. Put them there, and leave out --wavelengths."
        )
    if mapping and diagnostics:
        raise InputError(
            "--diagnostics adds columns to a table of scans. A map has its verdict layer: leave it out."
        )
    if mapping and known:
        raise InputError("--known is for photos, not for the map of a cube. Leave it out.")
    if log is not None:
        _check_log(log, output, mapping)
    if mapping:
        _check_map(model, data, [white, dark], output, average)
    else:
        check_table(output, Kind.PREDICTIONS, [model, *data, wavelengths, white, dark, flat])
    if for_rig:
        from nutrispec.workflows.maintain import with_references

        loaded = with_references(loaded, white=white, dark=dark, flat=flat)
    for target in loaded.panel.targets:
        if target.computed:
            note(f"{target.name} is computed from the macronutrients, not measured.")
    with cluster(scheduler):
        if mapping:
            from nutrispec.workflows import predict_cube

            found = predict_cube(
                loaded,
                data[0],
                white=white,
                dark=dark,
                show_rejected=show_rejected,
                signal=signal,
                x_unit=x_unit,
            )
            _emit_map(found, form, output)
        elif average:
            from nutrispec.workflows import predict_average

            merged = predict_average(
                loaded,
                data,
                group=group,
                known=known,
                diagnostics=diagnostics,
                show_rejected=show_rejected,
                signal=signal,
                x_unit=x_unit,
                wavelengths=wavelengths,
            )
            emit(_logged([merged], loaded, log), form, output)
        else:
            blocks = loaded.predict_blocks(
                data,
                known=known,
                show_rejected=show_rejected,
                diagnostics=diagnostics,
                signal=signal,
                x_unit=x_unit,
                wavelengths=wavelengths,
            )
            emit(_logged(blocks, loaded, log), form, output)


def _check_log(log: Path, output: Path | None, mapping: bool) -> None:
    from nutrispec.workflows.routine import check_log

    if mapping:
        raise InputError("A log takes a row for each scan, not the map of a cube. Leave out --log.")
    if output is not None and str(output.resolve()).casefold() == str(log.resolve()).casefold():
        raise InputError(f"--output and --log both name {log}. Give two files, or --log alone.")
    check_log(log)


def _logged(tables: Iterable[pd.DataFrame], model: Model, log: Path | None) -> Iterator[pd.DataFrame]:
    """No result is shown before it is in the log."""
    for table in tables:
        if log is not None:
            from nutrispec.workflows.routine import log_predictions

            log_predictions(model, table, log)
        yield table


def _is_table(output: Path) -> bool:
    return is_stream(output) or (output.suffix.lower() not in ("", *_MAP_SUFFIXES) and not output.is_dir())


def _check_map(
    model: Path, data: list[Path], references: list[Path | None], output: Path | None, average: bool
) -> None:
    from nutrispec.readers.instruments import header_of
    from nutrispec.report import map_files

    if average or len(data) > 1 or header_of(data[0]) is None:
        raise InputError(
            "--white, --dark and an output named .hdr, .tif or .png make a map. "
            "Give one ENVI cube, by its .hdr file, and no --average."
        )
    inputs = [model, *data, *references]
    if output is None or _is_table(output):
        check_table(output, Kind.PREDICTIONS, inputs)
    else:
        check_files(dict.fromkeys(map_files(output), Kind.MAP), inputs)


def _emit_map(found: NutrientMap, form: Format | None, output: Path | None) -> None:
    """A row for each pixel where CSV or JSON is asked for; otherwise the map's files and a summary."""
    from nutrispec.report import map_files, write_map

    if form in (Format.csv, Format.json) if output is None else _is_table(output):
        emit(found.rows(), form, output)
        return
    if output is None:
        note("Give -o map.hdr, map.tif or map.png for the map, or -o pixels.csv for a row a pixel.")
    else:
        write_map(found, output)
        note(f"Wrote {listing(map_files(output))}.")
    emit([found.summary()], form)
