import decimal

import numpy as np
import tensorflow as tf

from ..table import SPECIALS, Random, graph, op
from ..texts import random_text, scalar, text

r = Random()
DOUBLES = r.integers(0, 2**63, 200, dtype=np.int64).view(np.float64)
DOUBLES = DOUBLES[np.abs(DOUBLES) > 1e-300]
FLOATS = np.float32(
    [
        *SPECIALS,
        0.5,
        2.5,
        0.125,
        9.9999996,
        999999.5,
        1e-5,
        3e38,
        *(r.normal(200) * 10 ** r.uniform(-8, 9, 200)),
    ]
)
INTEGERS = np.int64([0, -1, 9, 10, 2**63 - 1, -(2**63), *r.integers(-(10**6), 10**6, 20)])


def near_ties(values):
    """Halfway to the next float, where every digit counts, and just above that."""
    with decimal.localcontext(prec=2000):
        pairs = zip(values.tolist(), np.nextafter(values, np.inf).tolist(), strict=True)
        ties = [f"{(decimal.Decimal(a) + decimal.Decimal(b)) / 2:e}" for a, b in pairs]
    return [*ties, *(each.replace("e", "0" * 900 + "1e") for each in ties)]


NUMBERS = text(
    *[
        "0",
        "-0",
        "+4",
        ".5",
        "3.",
        "007",
        "0.00",
        "1e5",
        "1E-3",
        "-2.5e+3",
        "inf",
        "-Infinity",
        "NaN",
        "1e39",
        "1e400",
        "1e-400",
        "1e-45",
        "7e-46",
    ],
    *[
        "4.9e-324",
        "2.2250738585072011e-308",
        "1.7976931348623159e308",
        "0e999999999999",
        "00.00120",
    ],
    " 7\t",
    *map(repr, DOUBLES.tolist()),
    *map(str, FLOATS),
    *near_ties(DOUBLES[:20]),
    *near_ties(FLOATS[-20:]),
)


def bits(dtype, same_width):
    return lambda x: tf.bitcast(tf.strings.to_number(x, dtype), same_width)


def formatted(*tensors):
    return tf.strings.format("{}: {} and {} {} {}.", tensors, summarize=2)


def failing(case, *items):
    for item in items:
        case = case.fails_on(text(item))
    return case


CASES = [
    case.only("unknown")
    for case in [
        failing(
            graph("StringToNumber", bits(tf.float32, tf.int32), NUMBERS),
            "",
            ".",
            "1e",
            "1 2",
            "+-1",
            "in",
            "1f",
        ),
        graph("StringToNumber", bits(tf.float64, tf.int64), NUMBERS),
        failing(
            op("StringToNumber", text("-2147483648", " +12 ", "2147483647"), out_type=tf.int32),
            "2147483648",
            "-",
            "1.0",
        ),
        failing(
            op("StringToNumber", text(str(2**64 - 1), "0"), out_type=tf.uint64), str(2**64), "-0"
        ),
        op("AsString", FLOATS),
        op("AsString", FLOATS, precision=0, width=8, fill="0"),
        op("AsString", FLOATS, shortest=True, fill="+"),
        op("AsString", DOUBLES, scientific=True, precision=17, width=26, fill="-"),
        op("AsString", INTEGERS, width=5, fill="0"),
        op("AsString", [True, False]),
        graph(
            "StringFormat",
            formatted,
            scalar('a"é'),
            random_text(r, 3),
            FLOATS[7:19].reshape(1, 6, 2),
            INTEGERS[:4],
            [True],
        ).also(
            scalar(""),
            text("\x7f\r\\'"),
            np.float32([[[0.1]], [[1e6]]]),
            INTEGERS[:0],
            [False] * 5,
        ),
    ]
]
