"""`tf2iree verify`: runs a compiled model beside TensorFlow."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from tf2iree.cli import options
from tf2iree.cli.reporting import interruptible, progress
from tf2iree.support.spelling import printable


def verify(
    model: options.Model,
    artifact: Annotated[
        Path | None,
        typer.Argument(metavar="FILE", help="Its .vmfb or C library. By default, a new .vmfb."),
    ] = None,
    function: options.Function = None,
    inputs: options.Inputs = None,
    tags: options.Tags = None,
    graph_inputs: options.GraphInputs = None,
    graph_outputs: options.GraphOutputs = None,
    tolerance: Annotated[
        float | None,
        typer.Option(
            min=0, metavar="X", help="The largest error, as a fraction of the largest value."
        ),
    ] = None,
    plugins: options.Plugins = None,
    pass_pipeline: options.PassPipeline = None,
    insert_after: options.InsertAfter = None,
) -> None:
    """Checks that a compiled model answers as TensorFlow does.

    Without --function and --input, it calls every export on generated inputs of three sizes.

    \b
    Examples:
      tf2iree verify saved_model_dir
      tf2iree verify saved_model_dir model.vmfb --input x.npy
    """
    from tf2iree.cli.inputs import read_arguments
    from tf2iree.runtime.calls import Call, select_function
    from tf2iree.tools.verification.checking import Ends, check_all, open_pair

    manager = options.pipeline("tf-to-iree", pass_pipeline, insert_after)
    ends = Ends(options.split_names(graph_inputs), options.split_names(graph_outputs))
    with progress() as on_step:
        on_step("read" if artifact else "compile")
        pair = open_pair(model, artifact, options.split_names(tags), tolerance, manager, ends)
        is_chosen = function or inputs
        traces = select_function(pair.functions, function) if is_chosen else pair.functions
        calls = [Call.of(traces, *read_arguments(inputs, traces))] if inputs else []
        on_step("verify")
        with interruptible():
            report = check_all(pair, calls or traces)
    print("\n".join(map(printable, str(report).split("\n"))))
    raise typer.Exit(not report)
