from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from nutrispec.cli.destinations import check_files, report_beside
from nutrispec.cli.options import Group, Register, Seed, parse_bands, parse_pairs
from nutrispec.cli.printing import Format, emit, show
from nutrispec.outputs import Kind, is_stream, together
from nutrispec.progress import note

app = Typer(help="Predict UV and NIR bands from RGB photos.", no_args_is_help=True)


@app.command()
def train(
    data: Annotated[list[Path], Argument(help="A manifest with rgb and band_<nm> columns.")],
    output: Annotated[
        Path, Option("--output", "-o", help="The translator. Its report is written beside it.")
    ],
    method: Annotated[str, Option(help="auto, or unet for the paper's U-Net for each band.")] = "auto",
    bands: Annotated[str | None, Option(metavar="NM,NM", help="The bands to learn. Default: all.")] = None,
    group: Group = None,
    fold_column: Annotated[
        str | None, Option(metavar="COL", help="Test on the rows not marked 'train', or on the first fold.")
    ] = None,
    holdout: Annotated[bool, Option(help="Keep one object in five out of training, to score on.")] = True,
    register: Register = False,
    seed: Seed = 0,
    device: Annotated[str, Option(help="auto, cpu, cuda or mps.")] = "auto",
    epochs: Annotated[int | None, Option(help="20 by default, and more for a small set.")] = None,
    option: Annotated[list[str] | None, Option(metavar="KEY=VALUE", help="Such as size=128.")] = None,
    form: Annotated[Format, Option("--format", help="How the scores are printed.")] = Format.table,
) -> None:
    """Train a translator on paired images, and score it on held-out objects."""
    from nutrispec.report import write_band_report
    from nutrispec.workflows import train_bands

    report = report_beside(output, Kind.TRANSLATOR, Kind.TRANSLATOR_REPORT, data)
    test = train_bands(
        data,
        method=method,
        bands=None if bands is None else parse_bands(bands),
        group=group,
        fold_column=fold_column,
        holdout=holdout,
        register=register,
        seed=seed,
        options={"device": device, "epochs": epochs} | parse_pairs(option, "--option", "size=128"),
    )
    with together():
        test.translator.save(output)
        if report is not None:
            write_band_report(test, report)
    if not is_stream(output):  # which may be standard output
        emit([test.scores] if len(test.captures) else [], form)
    note(f"Wrote {output} and {report}." if report else f"Wrote {output}.")


@app.command()
def predict(
    translator: Annotated[Path, Argument(help="A file from 'bands train'.")],
    inputs: Annotated[list[Path], Argument(help="Photos, folders or a manifest.")],
    output: Annotated[Path, Option("--output", "-o", help="A folder for the images.")] = Path(
        "predicted-bands"
    ),
) -> None:
    """Write each photo's predicted bands, and score them where real ones are given."""
    from nutrispec.model import load_translator
    from nutrispec.workflows import compare_bands, predict_bands

    index = output / "predicted.csv"
    report = output / "predicted.html"
    check_files({index: Kind.BAND_INDEX, report: Kind.TRANSLATOR_REPORT}, [translator, *inputs])
    loaded = load_translator(translator)
    table = predict_bands(loaded, inputs, output)
    emit([table], Format.csv, index, Kind.BAND_INDEX)
    for row in table[table.reason != ""].itertuples():
        note(f"Skipped '{row.id}': {row.reason}")
    note(
        f"Predicted the bands of {(table.reason == '').sum()} of {len(table)} photos. {index} lists the files."
    )
    if len((test := compare_bands(loaded, inputs)).captures):
        from nutrispec.report import write_band_report

        show(test.scores)
        write_band_report(test, report)
        note(f"Wrote {report}.")
