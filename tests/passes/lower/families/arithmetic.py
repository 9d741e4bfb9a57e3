import numpy as np
import tensorflow as tf

from ..table import SPECIALS, Random, fixed, graph, op

r = Random()
BFLOAT16 = tf.bfloat16.as_numpy_dtype
COLUMN = SPECIALS[:, None]
HALVES = np.float32(
    [-2.5, -1.5, -0.5, -0.3, 0.5, 0.49999997, 1.5, 2.5, 8388609, 1e10, np.inf, np.nan]
)
DIVIDENDS, DIVISORS = np.int32([[7], [-7], [6], [0], [-(2**31) + 1]]), np.int32([2, -2, -3, -1])
DIVISIONS = ("Div", "FloorDiv", "FloorMod", "TruncateDiv", "TruncateMod", "Mod")


def divisions(x, y):
    return x // y, x % y, tf.truncatediv(x, y)


def accumulated(*terms):
    """The op has no kernel: TensorFlow rewrites it in graphs."""
    return tf.raw_ops.AccumulateNV2(inputs=terms, shape=[3])


def on_sizes(x):
    n = tf.shape(x)[0]
    return tf.zeros([tf.truncatediv(n, 2), tf.truncatemod(n, 3)]), tf.truncatediv(-n, 2), n**2


CASES = [
    *(
        op(name, COLUMN, SPECIALS).also(r.normal(3, 4), r.normal(1))
        for name in ("Add", "Sub", "Mul", "RealDiv", "Maximum", "Minimum", "SquaredDifference")
    ),
    op("AddV2", r.normal(2, 3), r.normal(2, 3))
    .also(r.normal(1, 3), r.normal(2, 1))
    .also(r.normal(0, 3), r.normal(1, 3))
    .fails_on(r.normal(2, 3), r.normal(3, 3)),
    *(op(name, COLUMN, SPECIALS) for name in ("DivNoNan", "MulNoNan", "Xdivy")),
    *(
        op(name, SPECIALS)
        for name in ("Neg", "Abs", "Sign", "Square", "Sqrt", "Rsqrt", "Reciprocal", "Inv")
    ),
    *(op(name, HALVES) for name in ("Floor", "Ceil", "Round", "Rint")),
    graph("rounding64", lambda x: (tf.round(x), tf.floor(x)), HALVES.astype("f8")).only("unknown"),
    *(
        op(name, DIVIDENDS, DIVISORS)
        .fails_on(DIVIDENDS, DIVISORS * 0)
        .also(DIVIDENDS[:0], DIVISORS * 0)
        for name in DIVISIONS
    ),
    graph("divisions32", divisions, COLUMN, SPECIALS).only("unknown", "constant"),
    graph("divisions64", divisions, COLUMN.astype("f8"), SPECIALS.astype("f8"))
    .also(np.float64([[1e300], [-7.3]]), np.float64([0.1, -3e-200]))
    .only("unknown"),
    graph("divisions8", divisions, np.uint8([255, 7, 128]), np.uint8([2, 200, 3])).only("known"),
    graph("on_sizes", on_sizes, r.normal(7)).only("unknown"),
    graph("wrapping", lambda x: (x * x + x, abs(x), tf.sign(x)), np.int8([-128, 127, -20, 0])),
    *(
        graph("halves", lambda x, y: (x + y) * y / x, *r.normal(2, 9, dtype=dtype)).only("unknown")
        for dtype in (np.float16, BFLOAT16)
    ),
    op("AddN", tuple(r.normal(3, 2, 3))).fails_on(*r.normal(2, 2, 3), r.normal(1, 3)),
    graph("AccumulateNV2", tf.function(accumulated), *r.normal(2, 3)).only("known", "unknown"),
    op("ClipByValue", SPECIALS, -1.0, 1.25),
    op("ClipByValue", *r.integers(-5, 5, 3, 9)).only("unknown"),
    op("NextAfter", COLUMN, SPECIALS).within(rtol=0, atol=0, because="the step is one bit"),
    op("Cross", r.normal(2, 3), r.normal(2, 3)).fails_on(r.normal(2, 2), r.normal(2, 2)),
    op("Pow", r.integers(-9, 9, 6), [0, 1, 2, 5, 17, 31]).fails_on([2] * 6, [-1] * 6),
    op("Pow", r.integers(-9, 9, 6, dtype=np.int64), fixed(np.int64(21))).only("unknown"),
]
