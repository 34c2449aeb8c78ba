from nutrispec.cli.options import (
    Data,
    ModelFile,
    OutputFile,
    OutputFormat,
    Scheduler,
    ShowRejected,
    Signal,
    XUnit,
    refuse_overwriting,
)
from nutrispec.cli.printing import emit
from nutrispec.progress import note


def command(
    model: ModelFile,
    data: Data,
    output: OutputFile = None,
    form: OutputFormat = None,
    show_rejected: ShowRejected = False,
    signal: Signal = None,
    x_unit: XUnit = None,
    scheduler: Scheduler = None,
) -> None:
    """Predict values with intervals and a verdict, one row for each scan or photo."""
    from nutrispec.model.model import load
    from nutrispec.validation.parallel import cluster

    refuse_overwriting(output, [model, *data])
    loaded = load(model)
    for target in loaded.panel.targets:
        if target.computed:
            note(f"{target.name} is computed from the macronutrients, not measured.")
    with cluster(scheduler):
        blocks = loaded.blocks(data, signal, x_unit)
        emit((loaded.predict_samples(block, show_rejected) for block in blocks), form, output)
