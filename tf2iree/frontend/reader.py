"""Chooses a model's exports, and reads or describes them."""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from iree.compiler import ir

from tf2iree.artifact.description import FunctionDescription, ModelDescription, VariableDescription
from tf2iree.artifact.manifest import split_symbol
from tf2iree.dialects.tf.saved_model import trace_name
from tf2iree.errors import Error, InvalidTypeError, InvalidValueError, SkippedExportWarning
from tf2iree.frontend import graph_files
from tf2iree.frontend.checkpoint import CheckpointError
from tf2iree.frontend.file_kinds import stand_in_kind
from tf2iree.frontend.flattening import flatten
from tf2iree.frontend.module_writer import ModuleWriter
from tf2iree.frontend.object_graph import ObjectGraph
from tf2iree.frontend.program import Program
from tf2iree.frontend.v1_graph import V1Graph
from tf2iree.support.spelling import not_among

_SIGNS_OF_DAMAGE = (
    AttributeError,
    LookupError,
    TypeError,
    ValueError,
    RecursionError,
    ir.MLIRError,
)
"""Protobuf checks no index, name or dtype, so any lookup can be the first to fail."""


@contextmanager
def open_program(
    path: Path,
    tags: Sequence[str] | None,
    inputs: Sequence[str] | None,
    outputs: Sequence[str] | None,
) -> Iterator[Program]:
    _check_is_list("tags", tags)
    _check_is_list("inputs", inputs)
    _check_is_list("outputs", outputs)
    meta_graph = graph_files.read_meta_graph(path, tags)
    try:
        if meta_graph.object_graph_def.nodes and (inputs or outputs):
            flatten(meta_graph)
        if meta_graph.object_graph_def.nodes:
            yield ObjectGraph(meta_graph, path.parent)
        else:
            yield V1Graph(meta_graph, path, list(inputs or ()), list(outputs or ()))
    except CheckpointError:
        _refuse_stand_ins_for_weights(path)
        raise
    except _SIGNS_OF_DAMAGE as error:
        if isinstance(error, Error):
            raise
        raise InvalidValueError(f"the graph in '{path}' is corrupt: {error!r:.200}") from error


def _refuse_stand_ins_for_weights(graph: Path) -> None:
    files = graph.parent.glob("*" if graph.suffix == ".meta" else "variables/*")
    for file in sorted(each for each in files if each.name.startswith((graph.stem, "variables."))):
        if what := stand_in_kind(file):
            raise CheckpointError(f"'{file}' {what}")


def write_module(
    program: Program, context: ir.Context, exported_names: Sequence[str] | None
) -> ir.Module:
    by_default = not exported_names
    failures = {}
    groups = _choose(program, exported_names)
    with context, ir.Location.unknown():
        writer = ModuleWriter(program)
        for names in groups:
            try:
                _export(program, writer, names, by_default=by_default)
            except CheckpointError:
                raise
            except InvalidValueError as error:
                failures[names[0]] = error
    if failures and (not by_default or len(failures) == len(groups)):
        reasons = (f"'{name}' cannot be compiled: {error}" for name, error in failures.items())
        raise InvalidValueError("\n".join(reasons))
    for name, reason in failures.items():
        warnings.warn(f"'{name}' is left out: {reason}", SkippedExportWarning, stacklevel=2)
    return writer.module


def describe(program: Program) -> ModelDescription:
    functions = []
    for name in program.functions(by_default=True):
        try:
            traces = program.traces(name, by_default=True)
        except InvalidValueError as error:
            warnings.warn(f"'{name}' is left out: {error}", SkippedExportWarning, stacklevel=2)
            continue
        functions += [FunctionDescription(name, t.convention, t.inputs, t.results) for t in traces]
    variables = [
        VariableDescription(each.names[0], each.type, aliases=each.names[1:])
        for each in program.variables()
    ]
    return ModelDescription(tuple(functions), tuple(variables))


def _choose(program: Program, exported_names: Sequence[str] | None) -> list[list[str]]:
    """The names to export, those of one function together."""
    _check_is_list("exported_names", exported_names)
    defaults, functions = program.functions(by_default=True), program.functions(by_default=False)
    if not functions or not (exported_names or defaults):
        others = f"name one of {', '.join(list(functions)[:8])}, or " if functions else ""
        raise InvalidValueError(
            f"the model has nothing to export: {others}save it with a signature, or with a "
            "tf.function that has an input_signature or has been called"
        )
    groups: dict[Hashable, list[str]] = defaultdict(list)
    for name in dict.fromkeys(exported_names or defaults):
        if name not in functions:
            raise InvalidValueError(not_among("function", name, defaults or functions))
        groups[functions[name]].append(name)
    return list(groups.values())


def _export(
    program: Program, writer: ModuleWriter, names: Sequence[str], *, by_default: bool
) -> None:
    """Adds those traces of a function that can be read, and raises if none can."""
    if any(split_symbol(name)[0] != name for name in names):
        raise InvalidValueError("a name cannot end in '$' or '$1', which mark a function's traces")
    failures: list[InvalidValueError] = []
    traces = program.traces(names[0], by_default=by_default)
    for count, trace in enumerate(traces):
        numbered = [trace_name(name, count - len(failures)) for name in names]
        try:
            writer.export(numbered, trace, is_optional=by_default)
        except CheckpointError:
            raise
        except InvalidValueError as error:
            failures.append(error)
    if len(failures) == len(traces):
        raise failures[0]
    for reason in failures:
        message = f"a trace of '{names[0]}' is left out: {reason}"
        warnings.warn(message, SkippedExportWarning, stacklevel=2)


def _check_is_list(option: str, names: object) -> None:
    if isinstance(names, str):
        raise InvalidTypeError(f"{option} takes a list of names: write [{names!r}]")
    is_list = isinstance(names, Collection) and all(isinstance(name, str) for name in names)
    if names is not None and not is_list:
        raise InvalidTypeError(f"{option} takes a list of names, not {names!r}")
