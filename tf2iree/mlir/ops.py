"""Creating, finding and describing operations."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from iree.compiler import ir

from tf2iree.errors import Diagnostic
from tf2iree.mlir.attributes import from_attribute, to_attribute
from tf2iree.mlir.predicates import CmpFPredicate, CmpIPredicate

HOST_REGION_OWNERS = ("func.", "util.", "scf.", "tf.")
"""The ops whose regions hold the host's code, and not a kernel's."""


def create(
    name: str,
    operands: Sequence[ir.Value] = (),
    results: Sequence[ir.Type] = (),
    /,
    *,
    regions: int = 0,
    **attributes: Any,
) -> ir.Operation:
    """Creates any op, from its operands and result types. Attributes may be Python values."""
    converted = {key: to_attribute(value) for key, value in attributes.items()}
    return ir.Operation.create(
        name, list(results), list(operands), converted, regions=regions
    ).operation


def recreate(op: ir.Operation, operands: Sequence[ir.Value]) -> ir.Operation:
    """An op like this one at the current insertion point, with other operands and empty regions."""
    return create(op.name, operands, op.results.types, regions=len(op.regions), **op.attributes)


def move_regions(source: ir.Operation, target: ir.Operation) -> None:
    for old, new in zip(source.regions, target.regions, strict=True):
        for block in list(old.blocks):
            block.append_to(new)


def integer(value: int, type_: ir.Type | None = None) -> ir.Value:
    """A scalar constant, by default an `index`."""
    type_ = type_ or ir.IndexType.get()
    return create("arith.constant", [], [type_], value=ir.IntegerAttr.get(type_, value)).result


def binary(name: str, a: ir.Value, b: ir.Value) -> ir.Value:
    """Creates an `arith` op, such as `addi`, whose result has the type of its operands."""
    return create(f"arith.{name}", [a, b], [a.type]).result


def compare(predicate: CmpIPredicate | CmpFPredicate, a: ir.Value, b: ir.Value) -> ir.Value:
    """Compares two scalars."""
    name = "arith.cmpf" if isinstance(predicate, CmpFPredicate) else "arith.cmpi"
    return create(name, [a, b], [ir.IntegerType.get_signless(1)], predicate=predicate).result


def equal(a: ir.Value, b: ir.Value) -> ir.Value:
    """Compares two integers."""
    return compare(CmpIPredicate.eq, a, b)


def select(condition: ir.Value, then: ir.Value, otherwise: ir.Value) -> ir.Value:
    return create("arith.select", [condition, then, otherwise], [then.type]).result


def clone_module(module: ir.Module) -> ir.Module:
    """A copy in the same context. It shares the weights."""
    with module.context, module.operation.location:
        copy = ir.Module.create()
    for name in module.operation.attributes:
        copy.operation.attributes[name] = module.operation.attributes[name]
    for op in block_ops(module.body):
        op.clone(ir.InsertionPoint(copy.body))
    return copy


def prepend(module: ir.Module, text: str) -> None:
    """Parses top-level ops, and puts them first in the module."""
    parsed = ir.Module.parse(f"module {{{text}}}")
    for op in reversed(block_ops(parsed.body)):
        ir.InsertionPoint.at_block_begin(module.body).insert(op.detach_from_parent())


def attribute(op: ir.Operation, name: str, default: Any = None) -> Any:
    """Gives an attribute as a Python value: a number, string, tuple, dtype or array."""
    return from_attribute(op.attributes[name]) if name in op.attributes else default


def set_attribute(op: ir.Operation, name: str, value: Any) -> None:
    """Sets an attribute to a Python value, or to one of MLIR's attributes."""
    op.attributes[name] = to_attribute(value)


def blocks(op: ir.Operation) -> list[ir.Block]:
    """Gives the blocks of all the op's regions."""
    return [block for region in op.regions for block in region.blocks]


def block_ops(block: ir.Block) -> list[ir.Operation]:
    """The block's ops, as a list that stays valid while the block is edited."""
    return [op.operation for op in block.operations]


def walk(root: ir.Module | ir.Operation, *names: str) -> list[ir.Operation]:
    """Gives the ops within a module or an op, parents first; with `names`, only those."""
    found: list[ir.Operation] = []
    _collect(root.operation, found, enters_kernels=True)
    wanted = set(names)
    return [op for op in found if op.name in wanted] if wanted else found


def used_values(op: ir.Operation) -> list[ir.Value]:
    """The operands of an op and of all the ops within it, once for each use."""
    return [value for each in (op, *walk(op)) for value in each.operands]


def host_ops(root: ir.Operation) -> list[ir.Operation]:
    """Like `walk`, but it does not enter loop nests and executables."""
    found: list[ir.Operation] = []
    _collect(root, found, enters_kernels=False)
    return found


def _collect(owner: ir.Operation, found: list[ir.Operation], *, enters_kernels: bool) -> None:
    for block in blocks(owner):
        for op in block_ops(block):
            found.append(op)
            if len(op.regions) and (enters_kernels or op.name.startswith(HOST_REGION_OWNERS)):
                _collect(op, found, enters_kernels=enters_kernels)


def functions(module: ir.Module) -> dict[str, ir.Operation]:
    """The module's `func.func` ops, by name."""
    return {symbol_name(op): op for op in block_ops(module.body) if op.name == "func.func"}


def symbol_name(op: ir.Operation) -> str:
    return op.attributes["sym_name"].value


def body(op: ir.Operation, region: int = 0) -> ir.Block:
    """The entry block of one of the op's regions."""
    return op.regions[region].blocks[0]


def terminator(block: ir.Block) -> ir.Operation:
    return block.operations[-1].operation


def producer(value: ir.Value) -> ir.Operation | None:
    """Gives the op that computes the value; `None` for an argument of a block."""
    return None if isinstance(value.owner, ir.Block) else value.owner.operation


def is_result_of(value: ir.Value, *names: str) -> bool:
    return (op := producer(value)) is not None and op.name in names


def is_inside(value: ir.Value, outer: ir.Operation) -> bool:
    owner = producer(value) or value.owner
    op = owner.owner.operation if isinstance(owner, ir.Block) else owner.parent
    while op is not None and op != outer:
        op = op.parent
    return op is not None


def users(value: ir.Value) -> list[ir.Operation]:
    """The op of each use of `value`."""
    return [use.owner.operation for use in value.uses]


def is_used(value: ir.Value) -> bool:
    return next(iter(value.uses), None) is not None


def replace(op: ir.Operation, values: Sequence[ir.Value]) -> None:
    """Makes the op's users use `values`, and erases it."""
    for result, value in zip(op.results, values, strict=True):
        result.replace_all_uses_with(value)
    op.erase()


def diagnose(op: ir.Operation, message: str) -> Diagnostic:
    """Ties a message to the op's node name and source line, as far as its location has them."""
    return diagnose_at(op.location, op.name, message)


def diagnose_at(location: ir.Location, op_name: str, message: str) -> Diagnostic:
    node, file, line = "", "", 0
    for part in _location_parts(location):
        # TensorFlow's importer adds the op type as a name that ends in a colon.
        if isinstance(part, ir.NameLoc) and not node and not part.name_str.endswith(":"):
            node = part.name_str
        elif isinstance(part, ir.FileLineColLoc) and not file:
            file, line = part.filename, part.start_line
    return Diagnostic(message, op_name, node, file, line)


def _location_parts(location: ir.Location) -> Iterator[ir.Location]:
    yield location
    if isinstance(location, ir.NameLoc):
        yield from _location_parts(location.child_loc)
    elif isinstance(location, ir.CallSiteLoc):
        yield from _location_parts(location.callee)
    elif isinstance(location, ir.FusedLoc):
        for part in location.locations:
            yield from _location_parts(part)
