"""TensorFlow's branches and loops, once they are regions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays import Array, sizes
from tf2iree.mlir import ops

LowerBlock: TypeAlias = Callable[[ir.Block, Sequence[Any]], list[Any]]


def _if(op: ir.Operation, operands: Sequence[Any], lower: LowerBlock) -> list[Any]:
    then, otherwise = ops.body(op, 0), ops.body(op, 1)
    return xp.cond(truth(operands[0]), lambda: lower(then, []), lambda: lower(otherwise, []))


def _case(op: ir.Operation, operands: Sequence[Any], lower: LowerBlock) -> list[Any]:
    """Lowers a `Case`. An index out of range takes the last branch."""
    index = operands[0].as_size()

    def from_branch(number: int) -> list[Any]:
        if number == len(op.regions) - 1:
            return lower(ops.body(op, number), [])
        return xp.cond(
            sizes.equal(index, number),
            lambda: lower(ops.body(op, number), []),
            lambda: from_branch(number + 1),
        )

    return from_branch(0)


def _while(op: ir.Operation, operands: Sequence[Any], lower: LowerBlock) -> list[Any]:
    """A value that the body passes on as it is stays outside the loop, and so stays known."""
    test, body = ops.body(op, 0), ops.body(op, 1)
    yielded = ops.terminator(body).operands
    changing = [n for n, argument in enumerate(body.arguments) if yielded[n] != argument]

    def merged(values: Sequence[Any]) -> list[Any]:
        current = dict(zip(changing, values, strict=True))
        return [current.get(n, operand) for n, operand in enumerate(operands)]

    def step(*values: Any) -> list[Any]:
        results = lower(body, merged(values))
        return [results[n] for n in changing]

    def goes_on(*values: Any) -> Array:
        return truth(lower(test, merged(values))[0])

    return merged(xp.while_loop(goes_on, step, [operands[n] for n in changing]))


def truth(x: Array) -> Array:
    """Converts a condition to a `bool`.

    A scalar is true unless it is 0, and any other tensor unless it is empty.
    """
    return (x if x.kind == "b" else x != 0) if x.ndim == 0 else xp.from_sizes(x.size > 0, bool)


REGION_OPS = {"tf.IfRegion": _if, "tf.CaseRegion": _case, "tf.WhileRegion": _while}
