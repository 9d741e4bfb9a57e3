"""Functions, and the calls between them."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping, Sequence

from iree.compiler import ir

from tf2iree.dialects.tf import effects
from tf2iree.mlir import exports, ops
from tf2iree.mlir.attributes import to_attribute


def has_tf_ops(module: ir.Module) -> bool:
    return any(op.name.startswith("tf.") for op in ops.walk(module.operation))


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


def update_type(function: ir.Operation) -> None:
    """Makes the function's type that of its block's arguments and of what it returns."""
    block = ops.body(function)
    results = [value.type for value in ops.terminator(block).operands]
    type_ = ir.FunctionType.get(list(block.arguments.types), results)
    function.attributes["function_type"] = to_attribute(type_)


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
        for name in op.attributes if op.name not in ("tf.Const", "arith.constant") else ():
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


def match_types(module: ir.Module) -> None:
    """Mends calls and returns, whose types are checked, after values have been replaced.

    The types of `tf` ops are only hints, so passes replace one value by another freely.
    """
    functions, calls = defined(module), ops.walk(module.operation, "func.call")
    for call in calls:
        if callee := functions.get(callee_name(call) or ""):
            _cast_operands(call, exports.function_type(callee).inputs)
    called = {callee_name(call) for call in calls}
    for name, function in functions.items():
        if len(function.regions[0].blocks) > 1:
            continue
        if name in called:
            end = ops.terminator(ops.body(function))
            _cast_operands(end, exports.function_type(function).results)
        update_type(function)


def _cast_operands(op: ir.Operation, wanted: Sequence[ir.Type]) -> None:
    for position, (operand, type_) in enumerate(zip(list(op.operands), wanted, strict=True)):
        if operand.type != type_:
            with ir.InsertionPoint(op), op.location:
                op.operands[position] = ops.create("tf.Identity", [operand], [type_]).result
