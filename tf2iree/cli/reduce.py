"""`tf2iree reduce`: shrinks IR on which a pipeline goes wrong."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

from tf2iree.cli import options, streams
from tf2iree.cli.opt import read_module
from tf2iree.cli.reporting import progress
from tf2iree.support.spelling import counted, printable


def reduce(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="MLIR or a model; - is standard input.")
    ],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE", help="Where the small IR goes.")
    ] = streams.STANDARD_STREAM,
    pass_pipeline: options.PassPipeline = None,
    insert_after: options.InsertAfter = None,
    plugins: options.Plugins = None,
    target: options.Target = "cpu",
) -> None:
    """Shrinks IR for as long as it shows the same fault.

    The fault is the first of these: a pass crashes, fails or leaves invalid IR; IREE cannot
    compile the result; a pass changes the answers. A pipeline that stops short is completed.

    \b
    Examples:
      tf2iree reduce saved_model_dir -o small.mlir
      tf2iree reduce saved_model_dir --load-plugin my.py --insert-after simplify=my-pass
    """
    from tf2iree.mlir import printing
    from tf2iree.pipelines.default import TfToIree
    from tf2iree.tf_bridge.sources import is_tensorflow_path
    from tf2iree.tools.pass_check import completed
    from tf2iree.tools.reduce import search

    streams.check_output(output, source=file if file != streams.STANDARD_STREAM else None)
    passes = completed(options.pipeline(TfToIree(target), pass_pipeline, insert_after), target)
    module = read_module(b"" if is_tensorflow_path(file) else streams.read_input(file), file)
    before = search.count_ops(module)
    with progress() as on_step:
        module, fault = search.reduce(module, passes, target, on_step)
    streams.write_output(output, f"{printing.text(module, locations=True)}\n".encode())
    after = counted(search.count_ops(module), "op")
    lines = f"Reduced from {before} to {after}, on which {fault}".split("\n")
    print(*map(printable, lines), sep="\n", file=sys.stderr)
