import numpy as np
import tensorflow as tf

from ..table import Random, fixed, graph, op

r = Random()
X, DY = 1.5 * r.normal(7, 3), r.normal(7, 3)
LOW, HIGH = np.float32([-1.3, 0, 0.2]), np.float32([2.1, 0, 1.5])
MODES = [("MIN_COMBINED", tf.qint8, None), ("MIN_FIRST", tf.quint16, None), ("SCALED", tf.qint8, 1)]


def round_trip(mode, dtype, axis):
    def function(x, low, high):
        options = {"mode": mode, "axis": axis, "narrow_range": mode == "SCALED"}
        levels, low, high = tf.quantization.quantize(x, low, high, dtype, **options)
        return tf.quantization.dequantize(levels, low, high, **options), low, high

    return graph("QuantizeV2", function, X, *((LOW, HIGH) if axis else (LOW[0], HIGH[0])))


def stored_weights(x):
    levels = tf.constant(np.uint8([0, 100, 255]).view(tf.quint8.as_numpy_dtype))
    return x * tf.quantization.dequantize(levels, -1.0, 2.0, mode="MIN_FIRST")


CASES = [
    op("FakeQuantWithMinMaxArgs", X, min=-1.3, max=2.1),
    op("FakeQuantWithMinMaxVars", X, -1.0, 0.7, num_bits=4, narrow_range=True).also(X, 0.0, 0.0),
    op("FakeQuantWithMinMaxVarsPerChannel", X, LOW, HIGH).fails_on(X, LOW[:1], HIGH[:1]),
    op("FakeQuantWithMinMaxArgsGradient", DY, X, min=-1.3, max=2.1),
    op("FakeQuantWithMinMaxVarsGradient", DY, X, -1.0, 0.7),
    op("FakeQuantWithMinMaxVarsPerChannelGradient", DY, X, LOW, HIGH, num_bits=5),
    op("QuantizeAndDequantizeV2", X, LOW, HIGH, axis=1, num_bits=4, round_mode="HALF_UP"),
    op("QuantizeAndDequantizeV3", X, 0.0, 1.5, 5, signed_input=False).fails_on(X, 0.0, 1.5, 0),
    op("QuantizeAndDequantizeV4", X, -1.0, 2.0, range_given=True, narrow_range=True).fails_on(
        X, 2.0, 1.0
    ),
    op("QuantizeAndDequantizeV4Grad", DY, X, fixed(LOW), fixed(HIGH), axis=1),
    *(round_trip(*each) for each in MODES),
    graph("Dequantize", stored_weights, X).only("known", "unknown"),
]
