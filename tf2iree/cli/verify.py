"""`tf2iree verify`: runs a compiled model beside TensorFlow."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tf2iree.cli import options
from tf2iree.cli.reporting import printable, progress

if TYPE_CHECKING:
    from tf2iree.description import FunctionDescription


def verify(
    model: options.Model,
    artifact: Annotated[
        Path | None, typer.Argument(help="Its .vmfb. By default, it is compiled for this CPU.")
    ] = None,
    function: options.Function = None,
    inputs: options.Inputs = None,
    tags: options.Tags = None,
    tolerance: Annotated[
        float | None,
        typer.Option(min=0, help="The largest error, as a fraction of the largest value."),
    ] = None,
    plugins: options.Plugins = None,
) -> None:
    """Checks that a compiled model answers as TensorFlow does.

    Without --function and --input, it calls every export on generated inputs of three sizes.

    \b
    Examples:
      tf2iree verify saved_model_dir
      tf2iree verify saved_model_dir model.vmfb --input x.npy
    """
    from tf2iree.calls import Call
    from tf2iree.cli.inputs import read_call, select_function
    from tf2iree.verification import check_calls

    def choose(functions: Sequence[FunctionDescription]) -> Sequence[Call | FunctionDescription]:
        traces = select_function(functions, function)
        return [Call.of(traces, *read_call(inputs, traces))] if inputs else traces

    with progress() as on_step:
        on_step("verifying")
        report = check_calls(
            model,
            artifact,
            choose if function or inputs else None,
            tags=options.split_names(tags),
            tolerance=tolerance,
        )
    print("\n".join(map(printable, str(report).split("\n"))))
    raise typer.Exit(not report)
