"""`tf-specialize-unknown-ranks`: one trace for each rank."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.artifact.manifest import split_symbol
from tf2iree.dialects.tf import functions, saved_model
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import exports, ops, types
from tf2iree.mlir.attributes import to_attribute
from tf2iree.mlir.signatures import match_types

_RANKS = range(5)


@register_pass
@dataclass(frozen=True)
class SpecializeUnknownRanks(Pass):
    """Replaces an export that has unranked inputs by a trace for each rank from 0 to 4.

    All its unranked inputs get the same rank. The traces are marked `tf2iree.rank_variant`, so the
    lowering drops those that do not fit the function's ops. Later traces are numbered anew.
    """

    name = "tf-specialize-unknown-ranks"
    stage = "simplify"

    def run(self, module: ir.Module) -> None:
        exported = [each for each in exports.exports(module) if _is_named(each[0])]
        if not any(_unranked_inputs(function) for function, _ in exported):
            return
        symbols, counts = set(exports.symbols(module)), Counter[str]()
        exported.sort(key=lambda export: split_symbol(export[1][0])[1])
        for function, names in exported:
            bases = [split_symbol(name)[0] for name in names]
            for trace in _variants(function, symbols) if _unranked_inputs(function) else [function]:
                numbered = [saved_model.trace_name(base, counts[base]) for base in bases]
                trace.attributes[exports.EXPORTED_NAMES] = to_attribute(numbered)
                counts.update(bases)
        functions.erase_unused(module)
        match_types(module)


def _is_named(function: ir.Operation) -> bool:
    return exports.EXPORTED_NAMES in function.attributes


def _unranked_inputs(function: ir.Operation) -> list[ir.Value]:
    bound = exports.bound_inputs(function)
    return [
        argument
        for position, argument in enumerate(ops.body(function).arguments)
        if isinstance(argument.type, ir.UnrankedTensorType)
        and types.holds_data(argument.type)
        and position not in bound
    ]


def _variants(function: ir.Operation, symbols: set[str]) -> list[ir.Operation]:
    variants = []
    for rank in _RANKS:
        variants.append(variant := functions.private_copy(function, symbols))
        symbols.add(ops.symbol_name(variant))
        del variant.attributes["sym_visibility"]
        variant.attributes[saved_model.RANK_VARIANT] = ir.UnitAttr.get()
        for argument in _unranked_inputs(variant):
            argument.set_type(types.tensor_type([None] * rank, argument.type.element_type))
    del function.attributes[exports.EXPORTED_NAMES]
    return variants
