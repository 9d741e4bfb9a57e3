"""`tf2iree run`: calls one function of an artifact."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from tf2iree.cli import options


def run(
    artifact: Annotated[Path, typer.Argument(help="A .vmfb file from `tf2iree compile`.")],
    function: options.Function = None,
    inputs: options.Inputs = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="An .npz, .npy or .json file; - prints JSON."
        ),
    ] = None,
    device: options.Device = None,
    threads: options.Threads = None,
    restore_state: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Take the variables from this .npz first.")
    ] = None,
    save_state: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the variables to this .npz after.")
    ] = None,
) -> None:
    """Calls a function of a compiled model, and prints or writes its results.

    \b
    Examples:
      tf2iree run model.vmfb --input x.npy
      tf2iree run model.vmfb --input image=x.npy --input beta=0.7 -o scores.npz
      tf2iree run model.vmfb --function child.step --input '[1, 2, 3]' -o -
    """
    from tf2iree.cli import outputs
    from tf2iree.cli.inputs import read_call, select_function
    from tf2iree.runtime.model import Model
    from tf2iree.runtime.vmfb import Vmfb

    if output:
        outputs.check_results_path(output)
    if save_state:
        options.check_output(save_state)
    vmfb = Vmfb(artifact)
    traces = select_function(vmfb.describe().functions, function)
    args, kwargs = read_call(inputs or (), traces)
    model = Model(vmfb, device, threads)
    if restore_state:
        model.variables.restore(restore_state)
    results = model[traces[0].name](*args, **kwargs)
    if output:
        outputs.write_results(output, results)
    else:
        outputs.print_results(results)
    if save_state:
        model.variables.save(save_state)
