"""`tf-export-variables`: getters and setters, and the record of the folded variables."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.artifact import manifest
from tf2iree.artifact.description import VariableDescription
from tf2iree.artifact.reflection import (
    CONVENTION_ATTRIBUTE,
    Constant,
    Convention,
    Parameter,
    Tensor,
)
from tf2iree.dialects.tf.handles import ASSIGN, READ
from tf2iree.errors import InvalidValueError
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import exports, ops, types
from tf2iree.mlir.attributes import to_attribute
from tf2iree.support.spelling import not_among


@register_pass
@dataclass(frozen=True)
class ExportVariables(Pass):
    """Adds the exports `variables/NAME/get` and `variables/NAME/set` for `model.variables`.

    A variable gets them if a function writes it, or if `assignable` names it. Its setter then keeps
    later passes from folding it into a constant. The module's attribute `tf2iree.variables` lists
    every variable, so that the runtime can say which were folded.
    """

    name = "tf-export-variables"
    stage = "simplify"
    assignable: tuple[str, ...] = ()
    """Variables to keep though nothing writes them. `*` names all."""

    def run(self, module: ir.Module) -> None:
        if manifest.VARIABLES_KEY in module.operation.attributes:
            return
        named = {
            symbol: (source, names)
            for symbol, source in exports.global_tensors(module).items()
            if (names := ops.attribute(source, exports.EXPORTED_NAMES))
        }
        self._check_names([name for _, names in named.values() for name in names])

        written, records = _written(module), []
        for symbol, (source, names) in named.items():
            type_ = exports.variable_type(source)
            is_wanted = symbol in written or not {"*", *names}.isdisjoint(self.assignable)
            is_kept = is_wanted and types.holds_data(type_)
            held = types.describe(type_)
            records.append(VariableDescription(names[0], held, not is_kept, names[1:]))
            if is_kept:
                source.attributes["is_mutable"] = ir.UnitAttr.get()
                with ir.InsertionPoint(module.body), source.location:
                    _add_accessors(names[0], symbol, type_)
        if records:
            record = to_attribute(manifest.write_variables(records))
            module.operation.attributes[manifest.VARIABLES_KEY] = record

    def _check_names(self, real_names: Collection[str]) -> None:
        for name in self.assignable:
            if name != "*" and name not in real_names:
                raise InvalidValueError(not_among("variable", name, real_names))


def _written(module: ir.Module) -> set[str]:
    """The global tensors whose handles have a user that may write."""
    return {
        symbol
        for function in ops.functions(module).values()
        for position, symbol in exports.bound_inputs(function).items()
        if types.is_resource((handle := ops.body(function).arguments[position]).type)
        and any(user.name != READ for user in ops.users(handle))
    }


def _add_accessors(variable: str, symbol: str, type_: ir.Type) -> None:
    getter, setter = manifest.accessor_names(variable)
    handle = types.resource_type(type_)
    bound = {exports.BOUND_INPUT: ir.FlatSymbolRefAttr.get(symbol)}

    attributes = {
        exports.EXPORTED_NAMES: [getter],
        CONVENTION_ATTRIBUTE: Convention((), Tensor()).to_json(),
        "arg_attrs": [bound],
        "res_attrs": [{exports.INDEX_PATH: []}],
    }
    block = ops.body(exports.create_function(getter, [handle], [type_], attributes))
    with ir.InsertionPoint(block):
        ops.create("func.return", ops.create(READ, block.arguments, [type_]).results)

    attributes = {
        exports.EXPORTED_NAMES: [setter],
        CONVENTION_ATTRIBUTE: Convention((Parameter("value", Tensor()),), Constant(None)).to_json(),
        "arg_attrs": [{exports.INDEX_PATH: [0]}, bound],
    }
    block = ops.body(exports.create_function(setter, [type_, handle], [], attributes))
    with ir.InsertionPoint(block):
        ops.create(ASSIGN, [block.arguments[1], block.arguments[0]])
        ops.create("func.return")
