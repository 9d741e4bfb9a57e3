"""`tf-adopt-exports`: exports get the names that users call."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.errors import CompileError
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import exports, ops
from tf2iree.mlir.attributes import to_attribute

_IREE_SYMBOLS = ("__init", "__deinit")


@register_pass
@dataclass(frozen=True)
class AdoptExports(Pass):
    """Makes each exported function public under its exported name, and all others private.

        func.func @__inference_add_12() attributes {tf_saved_model.exported_names = ["add"]}

    becomes

        func.func @add() attributes {iree.module.export}

    Each further name becomes a function that calls the first. Any other symbol that is in the way
    is renamed. All `tf_saved_model` attributes are removed, and those that IREE cannot parse.
    """

    name = "tf-adopt-exports"
    stage = "exports"

    def run(self, module: ir.Module) -> None:
        exported = exports.exports(module)
        _check(module, exported)
        wanted = _export_symbols([name for _, names in exported for name in names])
        first_names = {ops.symbol_name(op): wanted[names[0]] for op, names in exported}
        _rename(module, first_names, wanted.values())

        _strip(module.operation)
        for function in ops.functions(module).values():
            _strip(function)
            function.attributes["sym_visibility"] = to_attribute("private")
        for function, names in exported:
            del function.attributes["sym_visibility"]
            function.attributes["iree.module.export"] = ir.UnitAttr.get()
            for name in reversed(names[1:]):
                _add_alias(function, wanted[name])
        for op in ops.block_ops(module.body):
            if op.name.startswith("tf_saved_model."):
                op.erase()


def _check(module: ir.Module, exported: Sequence[tuple[ir.Operation, Sequence[str]]]) -> None:
    why = "it is still a global tensor; run tf-global-tensors-to-flow-variables first"
    faults = [ops.diagnose(op, why) for op in exports.global_tensors(module).values()]
    owners: dict[str, str] = {}
    for function, names in exported:
        for name in names:
            if name in owners:
                why = f"'{owners[name]}' is exported as '{name}' too"
                faults.append(ops.diagnose(function, why))
            owners[name] = ops.symbol_name(function)
    if faults:
        raise CompileError("the exports cannot be adopted", faults)


def _export_symbols(names: Sequence[str]) -> dict[str, str]:
    """Chooses the symbol of each export.

    IREE moves the body of `f` to `_f`, so an export of that name needs a `$` after it.
    """
    symbols, taken = {}, set(_IREE_SYMBOLS)
    for name in sorted(names, key=len):
        symbol = name
        while symbol in taken or f"_{symbol}" in taken:
            symbol += "$"
        symbols[name] = symbol
        taken |= {symbol, f"_{symbol}"}
    return symbols


def _rename(module: ir.Module, new_names: dict[str, str], public: Collection[str]) -> None:
    """Renames symbols, after moving aside those whose names the exports need."""
    symbols = exports.symbols(module)
    needed = {*public, *(f"_{symbol}" for symbol in public)}
    taken = needed | symbols.keys()
    for old, op in symbols.items():
        if old in needed and new_names.get(old) != old:
            taken.add(aside := exports.unused_symbol(old, taken))
            _set_name(module, op, aside)
    for old, new in new_names.items():
        if old != new:
            _set_name(module, symbols[old], new)


def _set_name(module: ir.Module, op: ir.Operation, name: str) -> None:
    for user in ops.block_ops(module.body):
        if user.regions:
            ir.SymbolTable.replace_all_symbol_uses(ops.symbol_name(op), name, user)
    op.attributes["sym_name"] = to_attribute(name)


def _strip(op: ir.Operation) -> None:
    for name in list(op.attributes):
        if name in ("arg_attrs", "res_attrs"):
            op.attributes[name] = to_attribute([*map(_stripped, op.attributes[name])])
        elif not _stays(name, op.attributes[name]):
            del op.attributes[name]


def _stripped(attributes: ir.DictAttr) -> exports.Attributes:
    return {item.name: item.attr for item in attributes if _stays(item.name, item.attr)}


def _stays(name: str, value: ir.Attribute) -> bool:
    is_unparsable = name.startswith("tf.") and "tf_type." in str(value)
    return not (name.startswith("tf_saved_model.") or is_unparsable)


def _add_alias(function: ir.Operation, symbol: str) -> None:
    type_, attributes = exports.function_type(function), dict(function.attributes)
    with ir.InsertionPoint.after(function), function.location:
        block = ops.body(exports.create_function(symbol, type_.inputs, type_.results, attributes))
        with ir.InsertionPoint(block):
            callee = ir.FlatSymbolRefAttr.get(ops.symbol_name(function))
            call = ops.create("func.call", block.arguments, type_.results, callee=callee)
            ops.create("func.return", call.results)
