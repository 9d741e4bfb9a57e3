import numpy as np

from ..table import Random, op

r = Random()

CASES = [
    op("MatMul", r.normal(3, 4), r.normal(5, 4), transpose_b=True)
    .also(r.normal(0, 4), r.normal(5, 4))
    .also(r.normal(2, 0), r.normal(5, 0))
    .fails_on(r.normal(3, 4), r.normal(5, 3)),
    op("MatMul", r.integers(-9, 9, 4, 3), r.integers(-9, 9, 4, 2), transpose_a=True).only("known"),
    op("SparseMatMul", r.normal(3, 4), r.normal(5, 4), transpose_b=True),
    op("BatchMatMul", r.normal(2, 3, 4), r.normal(2, 4, 5)),
    op("BatchMatMulV2", r.normal(2, 1, 3, 4), r.normal(3, 4, 5))
    .also(r.normal(2, 3, 3, 4), r.normal(1, 4, 5))
    .fails_on(r.normal(2, 2, 3, 4), r.normal(3, 4, 5)),
    op(
        "BatchMatMulV2",
        r.normal(2, 4, 3, dtype=np.complex64),
        r.normal(4, 2, dtype=np.complex64),
        adj_x=True,
    ).only("known"),
    op(
        "BatchMatMulV3",
        r.integers(-128, 128, 2, 3, 4, dtype=np.int8),
        r.integers(-128, 128, 4, 2, dtype=np.int8),
        Tout=np.int32,
    ),
    op("Einsum", (r.normal(2, 3, 2, 4), r.normal(2, 5, 2, 4)), equation="bqhd,bkhd->bhqk"),
    op("Einsum", (r.normal(2, 3, 4), r.normal(4, 2)), equation="...d,de->...").only("unknown"),
    op("Einsum", (r.normal(3, 2, 3),), equation="iji->jii"),
]
