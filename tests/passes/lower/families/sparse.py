import numpy as np
import tensorflow as tf

from ..table import Random, fixed, graph, op, without_folding

r = Random()
i64 = np.int64
INDICES, VALUES, SHAPE = i64([[0, 1], [0, 3], [2, 0], [2, 1]]), r.normal(4), fixed(i64([4, 5]))
SHUFFLED, OUTSIDE = INDICES[[2, 1, 3, 0]], INDICES + i64([2, 0])
SPLITS = i64([0, 1, 1, 4])


def with_dense(indices, values, dense):
    operands = {"sp_indices": indices, "sp_values": values, "sp_shape": SHAPE.value, "dense": dense}
    return [
        getattr(tf.raw_ops, f"SparseDenseCwise{name}")(**operands) for name in ("Add", "Mul", "Div")
    ]


def from_row_ids(values, ids):
    return tf.RaggedTensor.from_value_rowids(values, ids, 4, validate=False).to_tensor(shape=[3, 2])


CASES = without_folding(
    op("SparseToDense", INDICES, SHAPE, VALUES, 7.0)
    .fails_on(SHUFFLED, VALUES, 7.0)
    .fails_on(OUTSIDE, VALUES, 7.0),
    op("SparseReshape", INDICES, SHAPE, fixed(i64([2, -1, 2]))),
    op("SparseReorder", SHUFFLED, VALUES, SHAPE),
    op("SparseFillEmptyRows", SHUFFLED, VALUES, SHAPE, 7.0).fails_on(OUTSIDE, VALUES, 7.0),
    op("SparseFillEmptyRowsGrad", i64([3, 0]), VALUES),
    op("SparseSlice", INDICES, VALUES, SHAPE, fixed(i64([0, 1])), fixed(i64([9, 2]))),
    op("SparseConcat", (INDICES, INDICES), (VALUES, -VALUES), (SHAPE, SHAPE), concat_dim=1),
    op("SparseTensorDenseMatMul", INDICES, VALUES, SHAPE, r.normal(4, 2), adjoint_a=True).fails_on(
        OUTSIDE, VALUES, r.normal(4, 2)
    ),
    op("SparseTensorDenseAdd", INDICES, VALUES, SHAPE, r.normal(4, 5)),
    graph("with_dense", with_dense, INDICES, VALUES, r.normal(4, 1)),
    op("SparseReduceSum", INDICES, VALUES, SHAPE, fixed(0), keep_dims=True),
    op("SparseReduceMax", INDICES, -abs(VALUES), SHAPE, fixed([-1])),
    op("SparseSplit", fixed(i64(1)), INDICES, VALUES, SHAPE, num_split=2),
    op("SparseAdd", INDICES, VALUES, SHAPE, i64([[0, 3], [1, 1]]), -VALUES[1:3], SHAPE, 0.5),
    op("SparseSoftmax", INDICES, VALUES, SHAPE),
    op("RaggedRange", [0, 5, 3], [4, 0, 3], [3, -2, 1]).fails_on([0, 5, 3], [4, 0, 3], [1, 0, 1]),
    op("RaggedGather", (SPLITS,), VALUES, [[2, 1], [0, 2]], OUTPUT_RAGGED_RANK=2).fails_on(
        SPLITS, VALUES, [[2, 1], [0, 3]]
    ),
    op("RaggedTensorToSparse", (i64([0, 2, 3]), SPLITS), r.normal(4, 2)),
    op(
        "RaggedTensorToTensor",
        fixed(i64(-1)),
        VALUES,
        7.0,
        (SPLITS,),
        row_partition_types=["ROW_SPLITS"],
    ),
    graph("from_row_ids", from_row_ids, VALUES, i64([0, 0, 0, 3])).only("unknown"),
)
