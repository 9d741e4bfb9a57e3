"""`tf2iree run`: calls one function of an artifact."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from tf2iree.cli import options, streams
from tf2iree.cli.reporting import interruptible


def run(
    artifact: Annotated[
        Path, typer.Argument(metavar="FILE", help="A .vmfb, or a C library's folder.")
    ],
    function: options.Function = None,
    inputs: options.Inputs = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="An .npz, .npy or .json file; - prints JSON."
        ),
    ] = None,
    device: Annotated[
        str | None, typer.Option(metavar="NAME", help="Such as cuda:1. By default, as compiled.")
    ] = None,
    threads: options.Threads = None,
    restore_state: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Take the variables from this .npz first.")
    ] = None,
    save_state: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the variables to this .npz after.")
    ] = None,
) -> None:
    """Calls a function of a compiled model.

    \b
    Examples:
      tf2iree run model.vmfb --input x.npy
      tf2iree run model.vmfb --input image=x.npy --input beta=0.7 -o scores.npz
      tf2iree run model.vmfb --function child.step --input '[1, 2, 3]' -o -
    """
    from tf2iree.cli import outputs
    from tf2iree.cli.inputs import read_arguments
    from tf2iree.runtime.calls import select_function
    from tf2iree.runtime.model import Model, open_program

    if output:
        outputs.check_results_path(output)
    if save_state:
        streams.check_output_file(save_state, source=artifact)
    program = open_program(artifact)
    traces = select_function(program.describe().functions, function)
    args, kwargs = read_arguments(inputs or (), traces)
    model = Model(program, device, threads)
    if restore_state:
        model.variables.restore(restore_state)
    with interruptible():
        results = model[traces[0].name](*args, **kwargs)
    if output:
        outputs.write_results(output, results)
    else:
        outputs.print_results(results)
    if save_state:
        model.variables.save(save_state)
