from pathlib import Path
from typing import Annotated

from typer import Option

from nutrispec.cli.destinations import check_demo
from nutrispec.cli.printing import show, show_scores
from nutrispec.outputs import Kind, csv_text, together, write_text


def command(
    images: Annotated[bool, Option("--images", help="Use a simulated LED rig instead of spectra.")] = False,
    output: Annotated[Path, Option("--output", "-o", help="A folder for the results.")] = Path(
        "nutrispec-demo"
    ),
) -> None:
    """Train on shipped data, predict unseen scans, and see a faulty one refused."""
    if images:
        from nutrispec.cli.image_demo import show_image_demo

        show_image_demo(output)
        return
    import pandas as pd

    from nutrispec.report import write_training_report
    from nutrispec.workflows.demos import demo_model, demo_scans

    files = {output / "model.nsm": Kind.MODEL, output / "report.html": Kind.TRAINING_REPORT}
    check_demo(output / "scans.csv", files)
    scans = demo_scans()
    table = pd.DataFrame(scans.values, columns=[f"{nm:g}" for nm in scans.axis])
    table.insert(0, "id", scans.ids)
    with together():
        write_text(output / "scans.csv", csv_text(table), Kind.EXAMPLE)
        model = demo_model()
        model.save(output / "model.nsm")
        write_training_report(model, output / "report.html", ("Data: meat on a Tecator Infratec analyser.",))

    assert model.record is not None
    print("Held-out scores on the Tecator meat scans:\n")
    show_scores(model.record.outcome.scores())
    print(f"\nUnseen scans, {model.panel.basis.text}, with 90% intervals. Energy is computed.\n")
    result = model.predict(scans).assign(lab_fat=scans.column("fat_pct"))
    columns = [
        f"{name}{end}" for name in ("energy_kcal", "protein_pct", "fat_pct") for end in ("", "_low", "_high")
    ]
    show(result.loc[result.accepted, ["id", *columns, "lab_fat"]].round(1))
    for row in result[~result.accepted].itertuples():
        print(f"\nScan '{row.id}' is rejected: {row.reason}.")
    print(f"\nThe report is {output / 'report.html'}.")
    print(f"Next: nutrispec predict {output / 'model.nsm'} {output / 'scans.csv'}")
