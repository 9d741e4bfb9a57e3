"""Which ops become kernels, and which IREE turns into plain copies."""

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
from tf2iree.mlir import types
from tf2iree.passes.gpu import kernels
from tf2iree.passes.gpu.forms import GENERATED, can_generate
from tf2iree.passes.gpu.tensors import Tensors, real_users


def select_kernels(module: ir.Module) -> None:
    # Consumers come first, so that they can fuse their producers.
    apply_patterns(module, [generate_kernel], backwards=True, once=True)


@pattern(*GENERATED, where=can_generate)
def generate_kernel(op: ir.Operation, rewriter: Rewriter) -> None:
    tensors = Tensors(rewriter)
    is_read = any(real_users(result, rewriter) for result in op.results)
    if not is_read and op.name != "tensor.insert_slice":
        _erase(op, rewriter)
        return
    expect(not _needs_no_kernel(op, tensors), "it is a view, a fill or one copy")
    results = kernels.generate(op, tensors)
    pairs = zip(results, op.results, strict=True)
    rewriter.replace(op, [xp.to_value(new, old.type) for new, old in pairs])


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
