"""What `demo --images` prints."""

from pathlib import Path

from nutrispec.cli.destinations import check_demo
from nutrispec.cli.printing import show, show_scores
from nutrispec.outputs import Kind, together


def show_image_demo(folder: Path) -> None:
    from nutrispec.report import write_evaluation
    from nutrispec.workflows.demos import REMARK, run

    files = {
        folder / "image-model.nsm": Kind.MODEL,
        folder / "images" / "report.html": Kind.EVALUATION_REPORT,
    }
    check_demo(folder / "rig" / "manifest.csv", files)
    demo = run(folder)
    with together():
        demo.model.save(folder / "image-model.nsm")
        write_evaluation(demo.evaluation, folder / "images", (REMARK,))
    tables = demo.evaluation.tables()
    print(
        f"{REMARK}\nEight foods form four pairs. Each pair looks the same, and differs in one UV or NIR band.\n"
    )
    show_scores(tables["scores"])
    print("\nAgainst RGB alone, with paired 95% intervals:\n")
    show(tables["comparison"].drop(columns="against"))
    print(
        "\nEach network was trained once, so none is called better or worse: `evaluate --repeats 3` settles that. "
        "Here predicted bands cannot tell a pair apart, since its photos are alike."
    )
    if "confused" in tables:
        print("\nThe commonest mistakes:\n")
        show(tables["confused"].groupby("method", sort=False).head(3))
    print(
        f"\nThe report is {folder / 'images' / 'report.html'}. "
        f"Next: nutrispec predict {folder / 'image-model.nsm'} {demo.manifest}"
    )
