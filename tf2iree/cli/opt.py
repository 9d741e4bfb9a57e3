"""`tf2iree opt`: runs a pipeline on MLIR and prints the result."""

from __future__ import annotations

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tf2iree.cli import options, streams
from tf2iree.cli.expectations import check_expectations
from tf2iree.cli.reporting import print_error, progress
from tf2iree.cli.splitting import MARKER, split
from tf2iree.errors import Error, InvalidValueError

if TYPE_CHECKING:
    from iree.compiler import ir

    from tf2iree.framework.manager import PassManager


def opt(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="MLIR text or bytecode, or a model; - is standard input."
        ),
    ] = streams.STANDARD_STREAM,
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE", help="Where the IR goes.")
    ] = streams.STANDARD_STREAM,
    pass_pipeline: options.PassPipeline = None,
    insert_after: options.InsertAfter = None,
    plugins: options.Plugins = None,
    split_input_file: Annotated[
        bool,
        typer.Option("--split-input-file", help="Treat each part between '// -----' lines alone."),
    ] = False,
    verify_diagnostics: Annotated[
        bool,
        typer.Option("--verify-diagnostics", help="Check errors against expected-error comments."),
    ] = False,
    print_locations: Annotated[
        bool, typer.Option("--mlir-print-debuginfo", help="Print each op's location.")
    ] = False,
    dot: Annotated[
        bool, typer.Option("--dot", help="Print a picture of the graph for Graphviz, not the IR.")
    ] = False,
    check_answers: Annotated[
        bool,
        typer.Option("--check-answers", help="Name the first pass that changes the answers."),
    ] = False,
    elide_weights: Annotated[
        bool, typer.Option("--elide-weights", help="Leave large tensors' values out.")
    ] = False,
    print_before: options.PrintBefore = None,
    print_after: options.PrintAfter = None,
    print_changed: options.PrintChanged = False,
    statistics: options.Statistics = False,
    explain: options.Explain = None,
    dump_to: options.DumpTo = None,
    timing: options.Timing = False,
    verify_each: Annotated[bool, typer.Option(help="Check the IR after each pass.")] = True,
    reproducer: options.Reproducer = None,
    run_reproducer: Annotated[
        bool, typer.Option("--run-reproducer", help="FILE is a reproducer: run its pass on it.")
    ] = False,
) -> None:
    """Runs passes on MLIR and prints the result.

    \b
    Examples:
      tf2iree opt input.mlir --pass-pipeline='builtin.module(tf-inline,func.func(cse))'
      tf2iree opt saved_model_dir --pass-pipeline=tf-to-iree --elide-weights
    """
    from tf2iree.framework.instruments import Instruments
    from tf2iree.framework.reproducers import reproduced_pipeline
    from tf2iree.mlir import printing
    from tf2iree.tf_bridge.sources import is_tensorflow_path
    from tf2iree.tools.picture import to_dot

    streams.check_output(output)
    source = b"" if is_tensorflow_path(file) else streams.read_input(file)
    if run_reproducer and pass_pipeline is not None:
        raise InvalidValueError("a reproducer names its own pass, so leave --pass-pipeline out")
    if run_reproducer:
        pass_pipeline = reproduced_pipeline(source)
    is_compiled = bool(insert_after) or check_answers
    manager = options.pipeline("tf-to-iree" if is_compiled else "", pass_pipeline, insert_after)
    if check_answers:
        _check_answers(manager, read_module(source, file))
        return
    run = _run_expecting if verify_diagnostics else _run
    texts, failed = [], False
    with progress(timing=timing) as on_step:
        manager.instruments = Instruments(
            print_before=options.select_names(print_before),
            print_after=options.select_names(print_after),
            print_changed=print_changed,
            statistics=statistics,
            explain=options.select_names(explain),
            dump_to=dump_to,
            reproducer=reproducer,
            on_step=on_step,
            verify=verify_each,
        )
        for part in split(source) if split_input_file else [source]:
            try:
                module = run(manager, part, file if part == source else streams.STANDARD_STREAM)
            except Error as error:
                print_error(error)
                module, failed = None, True
            if module is None:
                texts.append(b"")
            elif dot:
                texts.append(to_dot(module).encode())
            else:
                text = printing.text(module, elide=elide_weights, locations=print_locations)
                texts.append(f"{text}\n".encode())
    if output == streams.STANDARD_STREAM or not failed:
        streams.write_output(output, (MARKER + b"\n").join(texts))
    raise typer.Exit(failed)


def read_module(source: bytes, file: Path) -> ir.Module:
    """Reads a model or MLIR. It reads the file itself where it can, so locations have its name."""
    from tf2iree.mlir.context import new_context
    from tf2iree.mlir.parsing import parse
    from tf2iree.tf_bridge.sources import is_tensorflow_path, read_source

    if is_tensorflow_path(file):
        return read_source(file)
    return parse(file if file.is_file() else source, new_context())


def _check_answers(manager: PassManager, module: ir.Module) -> None:
    from tf2iree.tools.pass_check import PassCheck, completed

    if change := PassCheck(module, completed(manager)).first_change():
        raise Error(str(change))
    print("No pass changes the answers.")


def _run(manager: PassManager, source: bytes, file: Path) -> ir.Module:
    module = read_module(source, file)
    manager.run(module)
    return module


def _run_expecting(manager: PassManager, source: bytes, file: Path) -> ir.Module | None:
    module, failure = None, None
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            module = _run(manager, source, file)
        except Error as error:
            failure = error
    messages = [str(each.message) for each in caught]
    check_expectations(source.decode(errors="replace"), failure, messages)
    return module
