"""Functions, and the calls between them."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping, Sequence

from iree.compiler import ir

from tf2iree.ir.analysis import effects
from tf2iree.mlir import exports, ops
from tf2iree.mlir.attributes import to_attribute
from tf2iree.mlir.signatures import update_type


def has_tf_ops(root: ir.Module | ir.Operation) -> bool:
    return any(op.name.startswith("tf.") for op in ops.host_ops(root.operation))


def private_copy(function: ir.Operation, taken: Container[str]) -> ir.Operation:
    """A copy under a new symbol, next to the function."""
    copy = function.clone(ir.InsertionPoint(function)).operation
    symbol = exports.unused_symbol(ops.symbol_name(function), taken)
    copy.attributes["sym_name"] = to_attribute(symbol)
    copy.attributes["sym_visibility"] = to_attribute("private")
    return copy


def finish(function: ir.Operation, results: Sequence[ir.Value]) -> None:
    """Ends the function's body at the current insertion point."""
    ops.create("func.return", results)
    update_type(function)


def defined(module: ir.Module) -> dict[str, ir.Operation]:
    """The functions that have a body, by name."""
    return {name: op for name, op in ops.functions(module).items() if len(op.regions[0].blocks)}


def callee_name(op: ir.Operation) -> str | None:
    """The function that the op calls, if it is a call."""
    if op.name == "func.call":
        return op.attributes["callee"].value
    return op.attributes["f"].value if op.name in effects.CALLS else None


def referenced_symbols(function: ir.Operation) -> Iterator[str]:
    """Each symbol in the attributes of the function's ops, once for each time."""
    for op in ops.walk(function):
        if op.name in ("tf.Const", "arith.constant"):
            continue
        for name in op.attributes:
            value = op.attributes[name]
            for item in value if isinstance(value, ir.ArrayAttr) else (value,):
                if isinstance(item, ir.FlatSymbolRefAttr):
                    yield item.value


def erase_unused(module: ir.Module) -> None:
    """Erases the functions that no export and no initializer reaches."""
    functions = ops.functions(module)
    used = {ops.symbol_name(function) for function, _ in exports.exports(module)}
    for op in ops.block_ops(module.body):
        if op.name == "tf_saved_model.session_initializer":
            used.update(ops.attribute(op, "initializers", ()))
        elif op.name != "func.func":
            used.update(referenced_symbols(op))
    unvisited = list(used)
    while unvisited:
        if (name := unvisited.pop()) in functions:
            found = set(referenced_symbols(functions[name])) - used
            used |= found
            unvisited += found
    for name, function in functions.items():
        if name not in used:
            function.erase()


def is_recursive(name: str, functions: Mapping[str, ir.Operation]) -> bool:
    """Whether the function reaches itself."""
    seen, unvisited = set[str](), [name]
    while unvisited and name not in seen:
        found = set(referenced_symbols(functions[unvisited.pop()])) - seen
        seen |= found
        unvisited += found & functions.keys()
    return name in seen
