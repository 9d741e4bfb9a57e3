"""Walking, matching and rewriting IR, and defining ops. The built-in passes use just this.

`Module`, `Operation`, `Value` and `Block` are the classes of MLIR's own Python bindings.
"""

from iree.compiler.ir import Block, Module, Operation, Value

from tf2iree.ir.constants import constant_value, dtype_of
from tf2iree.ir.definitions import Op, define_op
from tf2iree.ir.driver import apply_patterns
from tf2iree.ir.matching import Declined, Pattern, expect, expect_constant, expect_producer, pattern
from tf2iree.ir.rewriter import Rewriter
from tf2iree.mlir.ops import attribute, create, producer, set_attribute, walk

__all__ = [
    "Block",
    "Declined",
    "Module",
    "Op",
    "Operation",
    "Pattern",
    "Rewriter",
    "Value",
    "apply_patterns",
    "attribute",
    "constant_value",
    "create",
    "define_op",
    "dtype_of",
    "expect",
    "expect_constant",
    "expect_producer",
    "pattern",
    "producer",
    "set_attribute",
    "walk",
]
