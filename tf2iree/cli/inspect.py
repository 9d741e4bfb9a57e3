"""`tf2iree inspect`: what a TensorFlow model or an artifact offers."""

from __future__ import annotations

import json
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tf2iree.cli import options
from tf2iree.cli.reporting import describe_contents, progress
from tf2iree.errors import CompileError, Diagnostic, SkippedExportWarning
from tf2iree.support.files import open_to_read
from tf2iree.support.spelling import printable

if TYPE_CHECKING:
    from tf2iree.artifact.description import FunctionDescription, ModelDescription


def inspect(
    model: Annotated[
        Path,
        typer.Argument(
            metavar="MODEL",
            help="A .vmfb, a library, a SavedModel, a Keras file or a frozen graph.",
        ),
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    tags: options.Tags = None,
    graph_inputs: options.GraphInputs = None,
    graph_outputs: options.GraphOutputs = None,
    plugins: options.Plugins = None,
) -> None:
    """Lists a model's functions, variables and unsupported ops.

    \b
    Examples:
      tf2iree inspect saved_model_dir
      tf2iree inspect model.vmfb --json
    """
    unsupported: Sequence[Diagnostic] | None = None
    contents, storage = list[str](), dict[str, Any]()
    if _is_artifact(model):
        from tf2iree.runtime.model import open_program

        program = open_program(model)
        description, contents = program.describe(), list(describe_contents(program))
        storage = {
            "bytes": program.contents._asdict(),
            "weights": program.rounding.weights,
            "precision": program.rounding.precision,
        }
    else:
        from tf2iree.framework.plugins import quick_unless_loaded
        from tf2iree.tf_bridge.sources import describe_model, graph_file

        choice = {
            "tags": options.split_names(tags),
            "inputs": options.split_names(graph_inputs),
            "outputs": options.split_names(graph_outputs),
        }
        with progress() as on_step, quick_unless_loaded():
            on_step("read")
            with graph_file(model) as file:  # A Keras file is exported once, for both.
                description = describe_model(file, **choice)
                unsupported = _unsupported_ops(file, choice)
    if as_json:
        print(json.dumps(_as_json(description, unsupported) | storage, indent=2))
    else:
        print("\n".join(map(printable, _lines(description, contents, unsupported))))


def _is_artifact(path: Path) -> bool:
    from tf2iree.artifact import archive, folder

    if path.suffix.lower() == ".vmfb" or folder.is_library(path):
        return True
    if not path.is_file():
        return False
    with open_to_read(path) as file:
        return archive.is_artifact(file.read(archive.HEAD_SIZE))


def _unsupported_ops(model: Path, choice: Mapping[str, list[str] | None]) -> Sequence[Diagnostic]:
    """Lists the ops that cannot be compiled.

    Only the lowering knows, since a rule can refuse an op for its attributes or shapes.
    """
    from tf2iree.dialects.tf.saved_model import OPTIONAL
    from tf2iree.framework.manager import PassManager
    from tf2iree.mlir import ops
    from tf2iree.tf_bridge.sources import read_source

    try:
        module = read_source(model, **choice)
        for function in ops.functions(module).values():
            if OPTIONAL in function.attributes:
                del function.attributes[OPTIONAL]
        with warnings.catch_warnings(action="default", category=SkippedExportWarning):
            PassManager("tf-simplify,tf-lower-to-linalg").run(module)
    except CompileError as error:
        if not error.diagnostics:
            raise
        return error.diagnostics
    return ()


def _lines(
    model: ModelDescription, contents: Sequence[str], unsupported: Sequence[Diagnostic] | None
) -> Iterator[str]:
    if target := model.target:
        yield f"Target: {target.name} ({target.architecture}), IREE {target.iree_release}"
    yield from contents
    sections = {
        "Signatures": [str(each) for each in model.functions if each.convention.is_signature],
        "Functions": [str(each) for each in model.functions if not each.convention.is_signature],
        "Variables": [
            f"{' = '.join(each.names)}: {each.type}{' (folded)' * each.is_folded}"
            for each in sorted(model.variables, key=lambda each: _natural_order(each.name))
        ],
        "Unsupported ops": [
            f"{each.op.removeprefix('tf.')} at {each.place}: {each.message}"
            for each in unsupported or ()
        ],
    }
    for title, rows in sections.items():
        if rows:
            yield f"{title}:"
            yield from (f"  {row}" for row in rows)
    if unsupported == ():
        yield "All ops are supported."


def _natural_order(name: str) -> str:
    """Puts `variables.2` ahead of `variables.10`."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(9), name)


def _as_json(model: ModelDescription, unsupported: Sequence[Diagnostic] | None) -> dict[str, Any]:
    return {
        "target": asdict(model.target) if model.target else None,
        "functions": [_function_as_json(each) for each in model.functions],
        "variables": [
            {"name": each.name, "aliases": each.aliases, "folded": each.is_folded}
            | asdict(each.type)
            for each in model.variables
        ],
        "unsupported_ops": [
            {"op": each.op.removeprefix("tf."), "node": each.node, "reason": each.message}
            for each in unsupported or ()
        ],
    }


def _function_as_json(function: FunctionDescription) -> dict[str, Any]:
    return {
        "name": function.name,
        "declaration": str(function),
        "inputs": [
            {"path": function.named_path(path), **asdict(type_)}
            for path, type_ in function.inputs.items()
        ],
        "results": [{"path": path, **asdict(type_)} for path, type_ in function.results.items()],
    }
