"""Comparisons, selection and bits."""

from __future__ import annotations

from tf2iree import arrays as xp
from tf2iree.arrays import Array
from tf2iree.lowering.registry import rule

rule("Equal")(xp.equal)
rule("NotEqual")(xp.not_equal)
rule("Less")(xp.less)
rule("LessEqual")(xp.less_equal)
rule("LogicalAnd", "BitwiseAnd")(xp.bitwise_and)
rule("LogicalOr", "BitwiseOr")(xp.bitwise_or)
rule("LogicalNot", "Invert")(xp.invert)
rule("SelectV2")(xp.where)


@rule("Greater")
def greater(x: Array, y: Array) -> Array:
    return x > y


@rule("GreaterEqual")
def greater_equal(x: Array, y: Array) -> Array:
    return x >= y
