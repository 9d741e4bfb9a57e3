import numpy as np
import tensorflow as tf

from ..table import SPECIALS, Random, graph, op

r = Random()
COMPARISONS = ("Equal", "NotEqual", "Less", "LessEqual", "Greater", "GreaterEqual")
WORDS, COUNTS = r.integers(-(2**31), 2**31, 6), np.int32([-1, 0, 3, 31, 32, 100])


def unsigned(x, y):
    return x < y, tf.bitwise.right_shift(x, y), tf.bitwise.invert(x), tf.maximum(x, y)


CASES = [
    *(op(name, SPECIALS[:, None], SPECIALS) for name in COMPARISONS),
    op("Equal", r.normal(2), r.normal(3), incompatible_shape_error=False).only("known"),
    op("ApproximateEqual", [1.0, 1.0, np.nan], [1.05, 1.2, 1.0], tolerance=0.1),
    *(op(name, SPECIALS) for name in ("IsNan", "IsInf", "IsFinite")),
    *(op(name, r.bools(3, 1), r.bools(4)) for name in ("LogicalAnd", "LogicalOr")),
    op("LogicalNot", r.bools(5)),
    *(op(name, WORDS, WORDS[::-1]) for name in ("BitwiseAnd", "BitwiseOr", "BitwiseXor")),
    *(op(name, WORDS, COUNTS) for name in ("LeftShift", "RightShift")),
    *(op(name, WORDS) for name in ("Invert", "PopulationCount")),
    op("PopulationCount", np.int64([-1, 0, 2**40 + 5])).only("unknown"),
    graph("unsigned", unsigned, np.uint8([200, 3, 255]), np.uint8([1, 200, 7])).only("unknown"),
    graph("unsigned", unsigned, np.uint64(2**63), np.uint64(5)).only("known", "constant"),
    op("SelectV2", r.bools(3, 1), r.normal(4), 2.0),
    op("Select", r.bools(3), *r.normal(2, 3, 2)).fails_on(r.bools(1), *r.normal(2, 3, 2)),
    op("Select", r.bools(3, 2), *r.integers(0, 9, 2, 3, 2)).only("unknown"),
    op("Select", True, *r.normal(2, 3)).only("unknown"),
    op("ToBool", r.normal(2)).also(r.normal(0)),
    op("ToBool", 0.0).also(0.5).only("known"),
]
