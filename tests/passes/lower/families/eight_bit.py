"""The levels go in and out as plain integers, and must be TensorFlow's exactly."""

from dataclasses import replace

import numpy as np
import tensorflow as tf

from ..table import VARIANTS, Random, fixed, op

r = Random()
QUANTIZED = {tf.uint8: tf.quint8, tf.int8: tf.qint8, tf.int32: tf.qint32}
PLAIN = {quantized: plain for plain, quantized in QUANTIZED.items()}


def eight_bit(op_type, *operands, **attributes):
    case = op(op_type, *operands, **attributes)

    def recast(values, dtypes):
        return [tf.bitcast(x, dtypes[x.dtype]) if x.dtype in dtypes else x for x in values]

    def function(*inputs):
        return recast(tf.nest.flatten(case.function(*recast(inputs, QUANTIZED))), PLAIN)

    # Only the first axis is hidden, which keeps the compilation short.
    hidden = [[0] if x.ndim else [] for x in case.inputs]
    return replace(case, function=function).only("known", "unknown").hiding(*hidden)


def octets(*shape):
    return r.integers(0, 256, *shape, dtype=np.uint8)


IMAGES, FILTER, MATRIX, ROW = octets(2, 8, 7, 3), octets(3, 2, 3, 4), octets(9, 5), octets(5)
SUMS = r.integers(-(2**17), 2**18, 1, 8, 7, 3)
A, B, WIDE = (-1.3, 7.1), (-0.61, 0.37), (-40321.7, 40321.7)
ABOVE, BELOW, POINT = (0.4, 2.0), (-3.0, -0.5), (0.0, 0.0)
WINDOW = {"ksize": [1, 3, 3, 1], "strides": [1, 2, 2, 1], "padding": "SAME"}
TO_8, TO_32 = {"out_type": tf.quint8}, {"out_type": tf.qint32}


def conv(stride, padding):
    window = {"strides": [1, stride, stride, 1], "padding": padding}
    case = eight_bit("QuantizedConv2D", IMAGES, FILTER, *A, *B, **window)
    return case.hiding([0, 1, 2], *[()] * 5)


def with_other_ranges(case):
    """The level of 0 in a sum's range is a tie, which the last bit of the range decides."""
    for factor in r.uniform(0.5, 2, 24):
        case = case.also(*(x if x.ndim else x * factor for x in case.inputs))
    return case


def resize(images, **options):
    return eight_bit("QuantizedResizeBilinear", images, fixed([11, 5]), *A, **options)


CASES = [
    conv(1, "SAME")
    .also(IMAGES, FILTER, *ABOVE, *B)
    .also(IMAGES, FILTER, *BELOW, *POINT)
    .only("known"),
    conv(4, "SAME").also(IMAGES[:, :5, :4], FILTER, *A, *B).only("unknown"),
    conv(4, "VALID").also(IMAGES[:, :6, :5], FILTER, *A, *B).only("unknown"),
    eight_bit("QuantizedMatMul", MATRIX, MATRIX[:4], *A, *ABOVE, transpose_b=True).fails_on(
        MATRIX, MATRIX[:4], *A, *POINT
    ),
    eight_bit("QuantizedMul", MATRIX, ROW, *A, *BELOW),
    with_other_ranges(eight_bit("QuantizedAdd", MATRIX, ROW, *A, *B))
    .also(MATRIX, ROW[:1], *ABOVE, *B)
    .also(MATRIX[:1, :1], ROW, *A, *BELOW)
    .hiding([0, 1], [0], *[()] * 4),
    eight_bit("QuantizedBiasAdd", MATRIX, ROW, *A, *B, **TO_32).fails_on(MATRIX, ROW[:2], *A, *B),
    eight_bit("QuantizedBiasAdd", MATRIX.view("i1"), ROW.view("i1"), *A, *B, **TO_32).only("known"),
    eight_bit(
        "QuantizedBatchNormWithGlobalNormalization",
        *(IMAGES, *A, octets(3), *B, octets(3), *ABOVE, octets(3), *B, octets(3), *A),
        variance_epsilon=0.001,
        scale_after_normalization=True,
        **TO_32,
    ),
    eight_bit("RequantizationRange", SUMS, *WIDE).also(abs(SUMS), *WIDE),
    eight_bit("Requantize", SUMS, *WIDE, *A, **TO_8)
    .also(SUMS, -3.0, 9.0, 0.0, 3.5)
    .also(SUMS, *WIDE, *POINT)
    .fails_on(SUMS, *WIDE, *ABOVE),
    eight_bit("QuantizeDownAndShrinkRange", SUMS, *WIDE, **TO_8)
    .also(-abs(SUMS), *WIDE)
    .only(*VARIANTS),
    eight_bit("Dequantize", SUMS, *WIDE, mode="MIN_FIRST").only("known"),
    eight_bit("QuantizedConcat", fixed(1), (MATRIX, MATRIX[:, :2]), (-1.3, -0.6), (7.1, 0.4)),
    eight_bit("QuantizedConcat", fixed(0), (SUMS, SUMS), (-1.3, -0.6), (7.1, 0.4)).only("known"),
    eight_bit("QuantizedInstanceNorm", IMAGES, *A).also(IMAGES * 0, *A).fails_on(IMAGES, *POINT),
    eight_bit("QuantizedRelu", MATRIX, *A).also(MATRIX, *BELOW).also(MATRIX, *POINT),
    eight_bit("QuantizedRelu6", MATRIX, *A),
    eight_bit("QuantizedRelu6", SUMS, *(3 * end for end in WIDE), **TO_32).only("known"),
    eight_bit("QuantizedReshape", MATRIX, fixed([3, -1]), *A),
    eight_bit("QuantizedMaxPool", IMAGES, *A, **WINDOW),
    eight_bit("QuantizedAvgPool", IMAGES, *A, **WINDOW),
    resize(IMAGES, half_pixel_centers=True).only("unknown"),
    resize(SUMS, align_corners=True).only("known"),
    resize(r.normal(1, 3, 4, 2)).only("known"),
]
