"""Finds the shapes of `tf` ops by lowering them into a module that is then thrown away."""

from __future__ import annotations

import contextlib
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NoReturn

from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays import Shape, Size, symbolic
from tf2iree.errors import Error
from tf2iree.ir.analysis.sizes import register_tf_inference
from tf2iree.mlir import exports, ops
from tf2iree.passes.lower.blocks import BlockLowering


def infer_shapes(function: ir.Operation) -> dict[ir.Value, Shape]:
    """The shapes of the function's values, but for what follows a call or an op with no rule."""
    scratch, lowering, old = ir.Module.create(), BlockLowering(_refuse_call), ops.body(function)
    with ir.InsertionPoint(scratch.body):
        block = ops.body(exports.create_function("scratch", old.arguments.types, [], {}))
    # A pattern may have used a value ahead of its op. The verifier reports that.
    with xp.building(ir.InsertionPoint(block)), contextlib.suppress(Error, KeyError):
        lowering.lower_block(old, block.arguments)
    unknown: dict[Size, Size] = defaultdict(symbolic.opaque)  # Their values go with the module.
    return {
        value: tuple(size if isinstance(size, int) else unknown[size] for size in shape)
        for value, shape in lowering.shapes().items()
    }


def _refuse_call(op: ir.Operation, operands: Sequence[Any]) -> NoReturn:
    xp.refuse("a call is not followed")


register_tf_inference(infer_shapes)
