"""`tf-freeze-variables`: immutable global tensors become constants."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.dialects.tf import functions
from tf2iree.dialects.tf.expressions import constant_of
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import exports, ops, types
from tf2iree.mlir.signatures import match_types


@register_pass
@dataclass(frozen=True)
class FreezeVariables(Pass):
    """Replaces each immutable global tensor by a `tf.Const` in the functions that use it.

    The lowering can then fold and pack it. The constants share one copy of the data.
    """

    name = "tf-freeze-variables"
    stage = "simplify"

    def run(self, module: ir.Module) -> None:
        frozen = {
            symbol: tensor
            for symbol, tensor in exports.global_tensors(module).items()
            if "is_mutable" not in tensor.attributes and "value" in tensor.attributes
        }
        still_bound = set()
        for function in functions.defined(module).values():
            block, replaced = ops.body(function), []
            start = ir.InsertionPoint.at_block_begin(block)
            for position, symbol in exports.bound_inputs(function).items():
                argument = block.arguments[position]
                if symbol not in frozen or types.is_resource(argument.type):
                    still_bound.add(symbol)
                    continue
                with start, frozen[symbol].location:
                    constant = constant_of(frozen[symbol].attributes["value"])
                argument.replace_all_uses_with(constant.value)
                replaced.append(position)
            if replaced:
                exports.erase_arguments(function, replaced)
        for symbol in frozen.keys() - still_bound:
            frozen[symbol].erase()
        match_types(module)
