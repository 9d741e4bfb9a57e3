"""`tf2iree opt`: runs a pipeline on MLIR and prints the result."""

from __future__ import annotations

import re
import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tf2iree.cli.expectations import check_expectations
from tf2iree.cli.reporting import print_error
from tf2iree.errors import Error

if TYPE_CHECKING:
    from iree.compiler import ir

    from tf2iree.passes.manager import PassManager

_SPLIT_MARKER = b"// -----"


def opt(
    file: Annotated[
        Path, typer.Argument(help="MLIR text or bytecode; - is standard input.")
    ] = Path("-"),
    pass_pipeline: Annotated[str, typer.Option(help="The passes, in MLIR's syntax.")] = "",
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
) -> None:
    """Runs passes on MLIR and prints the result."""
    from tf2iree.passes.manager import PassManager

    manager = PassManager(pass_pipeline)
    source = sys.stdin.buffer.read() if file == Path("-") else file.read_bytes()
    failed = False
    for index, part in enumerate(_split(source) if split_input_file else [source]):
        if index:
            print(_SPLIT_MARKER.decode())
        try:
            module = _run_expecting(manager, part) if verify_diagnostics else _run(manager, part)
        except Error as error:
            print_error(error)
            failed = True
        else:
            if module is not None:
                print(
                    module.operation.get_asm(
                        enable_debug_info=print_locations, use_local_scope=print_locations
                    )
                )
    raise typer.Exit(failed)


def _split(source: bytes) -> list[bytes]:
    """Blank lines stand for the parts before, so that line numbers stay those of the file."""
    parts, lines_before = [], 0
    for part in re.split(rb"(?m)^%b\s*?$" % _SPLIT_MARKER, source):
        parts.append(b"\n" * lines_before + part)
        lines_before += part.count(b"\n")
    return parts


def _run(manager: PassManager, source: bytes) -> ir.Module:
    from tf2iree.mlir.context import new_context
    from tf2iree.mlir.parsing import parse

    module = parse(source, new_context())
    manager.run(module)
    return module


def _run_expecting(manager: PassManager, source: bytes) -> ir.Module | None:
    module, failure = None, None
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            module = _run(manager, source)
        except Error as error:
            failure = error
    check_expectations(
        source.decode(errors="replace"), failure, [str(each.message) for each in caught]
    )
    return module
