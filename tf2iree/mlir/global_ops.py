"""IREE's globals, which hold variables and the weights of a very large model."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from iree.compiler import ir

from tf2iree.mlir import ops

GLOBAL = "util.global"
LOAD = "util.global.load"
STORE = "util.global.store"
INITIALIZER = "util.initializer"


def declare(
    name: str, type_: ir.Type, value: ir.Attribute | None, *, is_mutable: bool = False
) -> None:
    """A private global. One without a value needs an `initializer`."""
    op = ops.create(GLOBAL, sym_name=name, sym_visibility="private", type=type_)
    if is_mutable:
        op.attributes["is_mutable"] = ir.UnitAttr.get()
    if value is not None:
        op.attributes["initial_value"] = value


def load(name: str, type_: ir.Type) -> ir.Value:
    return ops.create(LOAD, [], [type_], **_reference(name)).result


def store(name: str, value: ir.Value) -> None:
    ops.create(STORE, [value], **_reference(name))


def accessed(op: ir.Operation) -> str:
    """The name of the global that a load or a store refers to."""
    return ops.attribute(op, "global")


@contextmanager
def initializer() -> Iterator[None]:
    """Inserts into code that runs as the module loads."""
    op = ops.create(INITIALIZER, regions=1, function_type=ir.FunctionType.get([], []))
    with ir.InsertionPoint(op.regions[0].blocks.append()):
        yield
        ops.create("util.return")


def _reference(name: str) -> dict[str, ir.Attribute]:
    return {"global": ir.FlatSymbolRefAttr.get(name)}
