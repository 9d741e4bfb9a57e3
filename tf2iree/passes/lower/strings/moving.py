"""Ops that only move elements. Their numeric rules serve for strings, on the spans."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from iree.compiler import ir

from tf2iree.arrays import Array
from tf2iree.mlir import types
from tf2iree.passes.lower.registry import rules
from tf2iree.passes.lower.strings.pools import Pooled, StringList, share_pool
from tf2iree.passes.lower.strings.tensor import SPAN, Strings

MOVING_OPS = frozenset(
    """
    Identity Snapshot StopGradient EnsureShape Shape ShapeN Size Rank Reshape ExpandDims
    Squeeze Transpose BroadcastTo Slice StridedSlice TensorStridedSliceUpdate Gather GatherV2
    GatherNd DynamicPartition DynamicStitch ParallelDynamicStitch TensorScatterUpdate Concat
    ConcatV2 Pack Unpack Split SplitV Tile Fill ZerosLike OneHot Pad PadV2 MirrorPad Reverse
    ReverseV2 ReverseSequence Roll Select SelectV2 RaggedGather RaggedTensorToSparse
    RaggedTensorToTensor SparseToDense SparseReorder SparseFillEmptyRows SparseSlice SparseSplit
    SparseConcat
    OptionalFromValue OptionalGetValue EmptyTensorList TensorListReserve TensorListFromTensor
    TensorListLength TensorListElementShape TensorListGetItem TensorListSetItem TensorListPushBack
    TensorListPopBack TensorListResize TensorListStack TensorListGather TensorListScatter
    TensorListScatterV2 TensorListScatterIntoExistingList TensorListConcat TensorListConcatV2
    TensorListSplit RaggedTensorToVariant RaggedTensorFromVariant
    """.split()  # noqa: SIM905
)


def lower(op: ir.Operation, operands: Sequence[Any]) -> list[Any]:
    spans, pool = share_pool([each for each in operands if isinstance(each, Pooled)])
    remaining = iter(spans)
    plain = [next(remaining) if isinstance(each, Pooled) else each for each in operands]
    results = rules()[op.name.removeprefix("tf.")].apply(op, plain, element_dtype=SPAN)

    def with_pool(result: Any, type_: ir.Type) -> Any:
        if not isinstance(result, Array):
            return StringList(result, pool)
        return result if types.dtype_of(type_) is not None else Strings(result, pool)

    return list(map(with_pool, results, op.results.types))
