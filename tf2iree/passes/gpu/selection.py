"""Which ops become kernels, and which IREE compiles or turns into plain copies."""

from __future__ import annotations

from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays.size_values import index_value
from tf2iree.ir import (
    Rewriter,
    apply_patterns,
    expect,
    pattern,
)
from tf2iree.ir.analysis.nests import Nest
from tf2iree.mlir import ops, types
from tf2iree.passes.gpu import kernels
from tf2iree.passes.gpu.elements import Elements
from tf2iree.passes.gpu.forms import GENERATED, can_generate
from tf2iree.passes.gpu.kinds import is_plain_map, is_product, is_static
from tf2iree.passes.gpu.tensors import Tensors, real_users


def select_kernels(module: ir.Module) -> None:
    candidates = [op for op in ops.host_ops(module.operation) if can_generate(op)]
    patterns = [generate_kernel.with_options(kept=_left_to_iree(candidates))]
    # Consumers come first, so that they can fuse their producers.
    apply_patterns(module, patterns, backwards=True, once=True)


@pattern(*GENERATED, where=can_generate)
def generate_kernel(op: ir.Operation, rewriter: Rewriter, kept: set[ir.Value]) -> None:
    tensors = Tensors(rewriter)
    is_read = any(real_users(result, rewriter) for result in op.results)
    if not is_read and op.name != "tensor.insert_slice":
        _erase(op, rewriter)
        return
    expect(op.results[0] not in kept, "IREE tiles it")
    expect(not _needs_no_kernel(op, tensors), "it is a view, a fill or one copy")
    results = kernels.generate(op, tensors, Elements(op, tensors, kept))
    pairs = zip(results, op.results, strict=True)
    rewriter.replace(op, [xp.to_value(new, old.type) for new, old in pairs])


def _left_to_iree(candidates: list[ir.Operation]) -> set[ir.Value]:
    """The results of products of known size, which IREE tiles, and of what it fuses into them."""
    kept: set[ir.Value] = set()
    for op in candidates:
        if op.name != "linalg.generic" or not is_static(nest := Nest.of(op)):
            continue
        follows = any(
            value in kept and nest.visits_once(n) and len(ops.users(value)) == 1
            for n, value in enumerate(nest.inputs)
        )
        if is_product(nest) or (follows and is_plain_map(nest) and not nest.is_copy):
            kept.update(op.results)
    return kept


def _needs_no_kernel(op: ir.Operation, tensors: Tensors) -> bool:
    """Whether IREE makes the op a view, a fill or one copy of memory."""
    if op.name == "linalg.fill":
        dtype = types.dtype_of(op.result.type)
        return dtype is not None and dtype.itemsize <= 4
    if not op.name.endswith("_slice"):
        return op.name == "tensor.cast"
    box = tensors.box(op)
    whole = tensors.rewriter.shape(op.operands[0 if op.name == "tensor.extract_slice" else 1])
    inner = next((axis for axis, size in enumerate(box.sizes) if size != 1), len(whole)) + 1
    is_whole_rows = box.sizes[inner:] == whole[inner:] and all(step == 1 for step in box.steps)
    return is_whole_rows and all(isinstance(size, int) for size in whole[inner:])


def _erase(op: ir.Operation, rewriter: Rewriter) -> None:
    """Erases an op that every user has fused. Those that ask for its sizes get them elsewhere."""
    for result in op.results:
        for user in rewriter.users(result):
            rewriter.replace(user, index_value(rewriter.size(user.result)))
    rewriter.erase(op)
