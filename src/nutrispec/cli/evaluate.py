from pathlib import Path
from typing import Annotated, Any

from typer import Option

from nutrispec.cli.destinations import check_result_folder
from nutrispec.cli.options import By, Data, FoldColumn, Scheduler, training_inputs, with_training_options
from nutrispec.cli.printing import Format, emit, show, show_scores, table_text
from nutrispec.outputs import Kind
from nutrispec.progress import note


@with_training_options
def command(
    choices: dict[str, Any],
    data: Data,
    method: Annotated[
        list[str] | None, Option(help="A method to test; 'paper' is the NIR or the imaging paper's line-up.")
    ] = None,
    fold_column: FoldColumn = None,
    folds: Annotated[int | None, Option(help="5 by default, and 10 for 'paper' on spectra.")] = None,
    repeats: Annotated[int, Option(help="Run with this many seeds. A verdict on a network needs 3.")] = 1,
    by: By = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A folder for the report, CSV and JSON.")
    ] = None,
    form: Annotated[Format, Option("--format", help="How the scores are printed.")] = Format.table,
    scheduler: Scheduler = None,
) -> None:
    """Test one or more methods on held-out groups."""
    from nutrispec.parallel import cluster
    from nutrispec.workflows.evaluation import TITLES
    from nutrispec.workflows.evaluation.evaluate import evaluate

    check_result_folder(output, Kind.EVALUATION_REPORT, Kind.EVALUATION, training_inputs(data, choices))
    with cluster(scheduler):
        evaluation = evaluate(
            data,
            methods=method or (),
            fold_column=fold_column,
            folds=folds,
            repeats=repeats,
            by=by or (),
            **choices,
        )
    if form == Format.table and evaluation.study.keys() & TITLES.keys():
        for name, table in evaluation.study.items():
            print(f"{TITLES[name]}\n\n{table_text(table)}")
    elif form == Format.table:
        tables = evaluation.tables()
        show_scores(tables["scores"])
        if by and "scores_by" in tables:
            print()
            show_scores(tables["scores_by"])
        for name in [*list(evaluation.study)[:1], "repeats", "comparison", "confused"]:
            if name in tables:
                print()
                show(tables[name])
    else:
        emit([evaluation.scores_by_seed if evaluation.reruns else evaluation.scores], form)
    if output is not None:
        from nutrispec.report import write_evaluation

        write_evaluation(evaluation, output)
        note(f"Wrote the report and the results to {output}.")
