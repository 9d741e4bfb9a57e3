import numpy as np
import tensorflow as tf

from ..table import SPECIALS, Random, graph, op

r = Random()
UNARY = (
    *("Exp", "Expm1", "Log", "Log1p", "Sin", "Cos", "Tan", "Sinh", "Cosh", "Tanh"),
    *("Asin", "Acos", "Atan", "Asinh", "Acosh", "Atanh"),
)
MAGNITUDES = np.concatenate([10 ** r.uniform(-3, 2, 60), [1e-30, 1e-9, 89, 1e4, 8388609, 3e38]])
NUMBERS = np.concatenate([SPECIALS, MAGNITUDES, -MAGNITUDES]).astype(np.float32)
DOUBLES = np.concatenate([NUMBERS, [1e-300, -700, 709, 1e22, -1.7e308]])
# The last ones lie on the cuts.
COMPLEX = np.concatenate([2 * r.normal(20, dtype=np.complex64), np.complex64([-2, 2, 0.5, 1e-5j])])
BASES = np.concatenate([SPECIALS, np.float32([0.3, 10, 1.001, -7])])[:, None]
EXPONENTS = np.concatenate([SPECIALS, np.float32([0.5, -0.75, 3, -3, 30])])


def relatively(case):
    rtol = 1e-13 if case.inputs[0].dtype == np.float64 else 1e-5
    return case.within(rtol=rtol, atol=1e-37, because="tiny results must keep their digits")


def constant_powers(x):
    return [x**exponent for exponent in (0.0, 1.0, 2.0, 3.0, -2.0, 0.5, -0.5, 0.75)]


CASES = [
    *(relatively(op(name, NUMBERS)) for name in UNARY),
    *(relatively(op(name, DOUBLES)).only("unknown") for name in UNARY),
    *(op(name, COMPLEX).only("unknown") for name in (*UNARY, "Sqrt", "Sigmoid")),
    op("Log", COMPLEX.astype(np.complex128)).only("unknown", "constant"),
    op("Tanh", r.normal(9, dtype=np.float16)).only("unknown", "constant"),
    op("Sin", r.normal(9, dtype=tf.bfloat16.as_numpy_dtype)).only("unknown", "constant"),
    *(relatively(op(name, BASES, EXPONENTS)) for name in ("Pow", "Atan2", "Xlogy", "Xlog1py")),
    *(
        relatively(op(name, BASES.astype("f8"), EXPONENTS.astype("f8"))).only("unknown")
        for name in ("Pow", "Atan2")
    ),
    op("Pow", COMPLEX, COMPLEX[::-1] / 2).only("unknown"),
    graph("constant_powers", constant_powers, BASES[:, 0]).only("unknown"),
    graph(
        "exact_powers",
        lambda x, y: tf.cast(x**y, tf.int32),
        np.float32([[2], [3], [5], [7], [10]]),
        np.arange(8, dtype=np.float32),
    ).only("unknown", "constant"),
]
