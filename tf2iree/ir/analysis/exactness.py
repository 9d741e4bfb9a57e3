"""Where a change in the last digit would show, so that a rewrite must not round differently."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from iree.compiler import ir
from numpy.typing import NDArray

from tf2iree.ir.matching import expect
from tf2iree.ir.rewriter import Rewriter
from tf2iree.mlir import ops

_INTEGER_BITS = 11
"""A filter of integers up to 2**11, times a power of two, gives exact sums on small integers."""

_FEW_VALUES = 16
_SAMPLES = 1024
_MIXERS = ("nn.contract", "nn.conv", "nn.depthwise", "nn.softmax")
_STEP_FUNCTIONS = ("math.floor", "math.ceil", "math.round", "math.roundeven", "math.trunc")


def expect_rounding_is_harmless(
    op: ir.Operation, filters: NDArray[Any], rewriter: Rewriter
) -> None:
    """Declines unless a product's sums are rounded anyway, and nothing turns on their last digit.

    `filters` are the op's constant weights, with a column for each output channel.
    """
    expect(looks_trained(filters), "its weights give exact sums")
    expect(not reaches_a_decision(op.result, rewriter), "a comparison, floor or cast follows it")


def looks_trained(filters: NDArray[Any]) -> bool:
    """Whether weights look trained.

    Those that a person wrote do not: counts, box filters, masks, stencils.
    """
    sample = filters.flat[:: max(filters.size // _SAMPLES, 1) | 1]
    if len(np.unique(sample)) <= _FEW_VALUES and len(np.unique(filters)) <= _FEW_VALUES:
        return False
    _, exponents = np.frexp(np.maximum(filters.max(0), -filters.min(0)))
    candidates = np.flatnonzero(_are_whole(filters[:_FEW_VALUES], exponents))
    columns = filters[:, candidates]
    is_whole = _are_whole(columns, exponents[candidates])
    # Pruning leaves filters of zeros, and one trained weight alone may well look whole.
    return not (is_whole & (np.count_nonzero(columns, 0) > 2)).any()


def _are_whole(columns: NDArray[Any], exponents: NDArray[Any]) -> NDArray[np.bool_]:
    scaled = np.ldexp(columns, _INTEGER_BITS - exponents)
    return (scaled == np.rint(scaled)).all(0)


def reaches_a_decision(value: ir.Value, rewriter: Rewriter) -> bool:
    """Whether the value is compared, rounded or cast to integers before another layer mixes it."""
    pending, seen = [value], {value}
    while pending:
        for op in rewriter.users(pending.pop()):
            if op.name == "linalg.generic" and _decides(op):
                return True
            fresh = set(_values_made_by(op)) - seen
            seen |= fresh
            pending += fresh
    return False


def _decides(nest: ir.Operation) -> bool:
    gives_floats = all(isinstance(each.element_type, ir.FloatType) for each in nest.results.types)
    return not gives_floats or bool(ops.walk(nest, *_STEP_FUNCTIONS))


def _values_made_by(op: ir.Operation) -> Iterator[ir.Value]:
    if op.name in _MIXERS or op.name == "tensor.dim":
        return
    if op.name in ("tensor.extract", "scf.yield", "scf.condition"):
        op = op.parent
    yield from op.results
    if op.name.startswith("scf."):
        yield from (argument for block in ops.blocks(op) for argument in block.arguments)
