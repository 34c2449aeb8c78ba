from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nutrispec.cli.destinations import check_result_folder
from nutrispec.cli.options import LabColumns, LabSheet, OutputFormat, parse_number, parse_pairs
from nutrispec.cli.printing import Format, emit, show
from nutrispec.errors import InputError
from nutrispec.outputs import Kind, printable
from nutrispec.progress import note


def command(
    log: Annotated[Path, Argument(help="A log that predict --log or serve --log wrote.")],
    references: LabSheet = None,
    target: LabColumns = None,
    limit: Annotated[
        list[str] | None,
        Option(metavar="TARGET=LOW:HIGH", help="A specification, such as fat_pct=3.2:4 or water_pct=:14."),
    ] = None,
    check: Annotated[list[str] | None, Option(metavar="ID", help="The id of a check sample.")] = None,
    since: Annotated[str | None, Option(metavar="YYYY-MM-DD", help="Leave out earlier rows.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="A folder for the report and CSV.")] = None,
    form: OutputFormat = None,
) -> None:
    """Chart a log of predictions against lab values, a check sample and limits, and say when to act."""
    from nutrispec.workflows.routine.monitor import monitor

    check_result_folder(output, Kind.MONITOR_REPORT, Kind.MONITORING, [log, references])
    limits = parse_pairs(limit, "--limit", "fat_pct=3.2:4")
    found = monitor(
        log,
        references=references,
        targets=parse_pairs(target, "--target", "fat_pct=Fat"),
        limits={name: _ends(text) for name, text in limits.items()},
        check=check or (),
        since=since,
    )
    if form in (None, Format.table):
        show(found.findings[["model", "chart", "subject", "samples", "status", "since", "finding"]])
        print(printable("\n".join([f"\nVerdict: {found.verdict}.", *found.advice])))
    else:
        emit([found.findings], form)
    if output is not None:
        from nutrispec.report import write_monitoring

        write_monitoring(found, output)
        note(f"Wrote the report and the results to {output}.")


def _ends(text: str) -> tuple[float | None, float | None]:
    if text.count(":") != 1:
        raise InputError(f"--limit takes LOW:HIGH, LOW: or :HIGH, such as fat_pct=3.2:4; found '{text}'.")
    low, high = (parse_number(end, "--limit") if end.strip() else None for end in text.split(":"))
    return low, high
