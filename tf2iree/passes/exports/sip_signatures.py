"""`tf-sip-signatures`: records how each export is called."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.artifact import manifest, sip
from tf2iree.artifact.description import TensorType
from tf2iree.artifact.reflection import (
    CONVENTION_ATTRIBUTE,
    Constant,
    Convention,
    Dict,
    Kind,
    Parameter,
    Structure,
    Tensor,
    Tuple,
    children,
)
from tf2iree.errors import CompileError
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import exports, ops, types
from tf2iree.mlir.attributes import from_attribute

_LARGEST_INDEX = 100_000
"""Gaps are filled with `None`, so a huge index would take all memory."""


@register_pass
@dataclass(frozen=True)
class SipSignatures(Pass):
    """Gives each export the reflection data from which the runtime packs its calls.

        func.func @f(%x: tensor<f32> {tf_saved_model.index_path = [0]})
            -> (tensor<f32> {tf_saved_model.index_path = ["y"]})

    gains

        iree.reflection = {abi = "sip", abiv = 1 : i32, sip = "I8!S5!k0_0R10!D7!K2!y_0",
                           tf2iree = "<parameters, containers, dtypes and shapes, as JSON>"}

    In a module without `tf_saved_model` attributes, such as `iree-import-tf` writes, the public
    functions get flat signatures. A function that has a signature already keeps it.
    """

    name = "tf-sip-signatures"
    stage = "exports"

    def run(self, module: ir.Module) -> None:
        is_flat = not exports.has_saved_model_semantics(module)
        functions = [op for op, _ in exports.exports(module) if _takes_tensors(op)]
        faults = []
        for function in functions:
            try:
                if "sip" not in ops.attribute(function, exports.REFLECTION, {}):
                    _sign(function, is_flat)
            except ValueError as error:
                faults.append(ops.diagnose(function, f"in '{ops.symbol_name(function)}', {error}"))
        if faults:
            raise CompileError("some exports have no valid signature", faults)

        attributes, key = module.operation.attributes, manifest.VARIABLES_KEY
        if functions and key in attributes:  # Only a function's attributes reach the artifact.
            exports.reflect(functions[-1], {key: attributes[key]})
            del attributes[key]


def _takes_tensors(function: ir.Operation) -> bool:
    type_ = exports.function_type(function)
    tensor_types = ir.RankedTensorType | ir.UnrankedTensorType
    return all(isinstance(each, tensor_types) for each in [*type_.inputs, *type_.results])


def _sign(function: ir.Operation, is_flat: bool) -> None:
    type_, bound = exports.function_type(function), exports.bound_inputs(function)
    free = [position for position in range(len(type_.inputs)) if position not in bound]
    results = range(len(type_.results))
    argument_attributes = exports.argument_attributes(function)
    result_attributes = exports.result_attributes(function)
    if is_flat:
        signature = sip.Signature(
            tuple((position,) for position in free),
            tuple((position,) if len(results) > 1 else () for position in results),
        )
    else:
        signature = sip.Signature(
            _index_paths(argument_attributes, free, "argument"),
            _index_paths(result_attributes, results, "result"),
        )
    mangled = sip.mangle(*signature)

    if CONVENTION_ATTRIBUTE in function.attributes:
        convention = Convention.from_json(ops.attribute(function, CONVENTION_ATTRIBUTE))
        del function.attributes[CONVENTION_ATTRIBUTE]
    else:
        convention = _plainest_convention(signature)
    manifest.check_paths(convention, signature)
    description = manifest.write_function(
        convention,
        [_describe(type_.inputs[position], argument_attributes[position]) for position in free],
        list(map(_describe, type_.results, result_attributes)),
        [
            n
            for n, position in enumerate(free)
            if exports.WITH_PIXELS in argument_attributes[position]
        ],
    )
    version = ir.IntegerAttr.get(ir.IntegerType.get_signless(32), 1)
    entries = {"abi": "sip", "abiv": version, "sip": mangled, manifest.FUNCTION_KEY: description}
    exports.reflect(function, entries)


def _describe(type_: ir.Type, attributes: exports.Attributes) -> TensorType:
    if exports.STRING_SHAPE not in attributes:
        return types.describe(type_)
    shape = from_attribute(attributes[exports.STRING_SHAPE])
    return TensorType("string", tuple(None if size < 0 else size for size in shape))


def _index_paths(
    attributes: Sequence[exports.Attributes], positions: Sequence[int], noun: str
) -> tuple[sip.IndexPath, ...]:
    paths = []
    for position in positions:
        path = attributes[position].get(exports.INDEX_PATH)
        if not isinstance(path, ir.ArrayAttr):
            raise ValueError(f"{noun} {position} has no {exports.INDEX_PATH}")
        for step in path:
            if type(step) not in (ir.StringAttr, ir.IntegerAttr):
                raise ValueError(
                    f"the index path of {noun} {position} holds {step}, "
                    "which is neither a string nor an integer"
                )
        paths.append(from_attribute(path))
    return tuple(paths)


def _plainest_convention(signature: sip.Signature) -> Convention:
    """Makes up a calling convention from the index paths.

    IR from TensorFlow's importers keeps no more of a function.
    """
    inputs, result = map(_structure, signature)
    is_signature = isinstance(inputs, Dict)
    parameters = tuple(
        Parameter(step, value, Kind.KEYWORD_ONLY)
        if isinstance(step, str)
        else Parameter(f"arg{step}", value, default=value if value == Constant(None) else None)
        for step, value in children(inputs)
    )
    return Convention(parameters, result, is_signature)


def _structure(paths: Sequence[sip.IndexPath]) -> Structure:
    if not paths:
        return Constant(None)
    if not paths[0]:
        return Tensor()
    positions, keys = defaultdict(list), defaultdict(list)
    for path in paths:
        if isinstance(path[0], str):
            keys[path[0]].append(path[1:])
        else:
            positions[path[0]].append(path[1:])
    if keys:
        return Dict({key: _structure(rest) for key, rest in keys.items()})
    if max(positions) > _LARGEST_INDEX:
        raise ValueError(f"an index path has an index over {_LARGEST_INDEX}")
    return Tuple(tuple(_structure(positions[at]) for at in range(max(positions) + 1)))
