"""`tf-saved-model-optimize-global-tensors`: variables that nothing writes become immutable."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.dialects.tf import functions, handles
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import exports, ops, types
from tf2iree.mlir.attributes import to_attribute
from tf2iree.mlir.signatures import match_types


@register_pass
@dataclass(frozen=True)
class OptimizeGlobalTensors(Pass):
    """Makes each global tensor that is only read immutable, and its bound inputs plain tensors.

    Bound inputs that have no user are erased, and so are the global tensors that then have no bound
    input and no exported name. It works before and after the lowering.
    """

    name = "tf-saved-model-optimize-global-tensors"
    stage = "simplify"

    def run(self, module: ir.Module) -> None:
        bound = defaultdict(list)
        for function in functions.defined(module).values():
            arguments = ops.body(function).arguments
            unused = [at for at in exports.bound_inputs(function) if not ops.is_used(arguments[at])]
            if unused:
                exports.erase_arguments(function, unused)
            arguments = ops.body(function).arguments
            for position, symbol in exports.bound_inputs(function).items():
                bound[symbol].append(arguments[position])

        for symbol, tensor in exports.global_tensors(module).items():
            held = [each for each in bound[symbol] if types.is_resource(each.type)]
            users = [user for handle in held for user in ops.users(handle)]
            if not bound[symbol] and not ops.attribute(tensor, exports.EXPORTED_NAMES):
                tensor.erase()
            elif "value" in tensor.attributes and all(user.name == handles.READ for user in users):
                _make_immutable(tensor, held)
        match_types(module)


def _make_immutable(tensor: ir.Operation, held: list[ir.Value]) -> None:
    type_ = tensor.attributes["value"].type
    tensor.attributes["type"] = to_attribute(type_)
    if "is_mutable" in tensor.attributes:
        del tensor.attributes["is_mutable"]
    for argument in held:
        argument.set_type(type_)
        for read in ops.users(argument):
            value = argument
            users = [user.name for user in ops.users(read.result)]
            is_lowered = any(not name.startswith(("tf.", "func.return")) for name in users)
            if is_lowered and read.result.type != type_:
                with ir.InsertionPoint(read), read.location:
                    value = ops.create("tensor.cast", [argument], [read.result.type]).result
            ops.replace(read, [value])
