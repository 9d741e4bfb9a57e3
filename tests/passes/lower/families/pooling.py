import numpy as np
import tensorflow as tf

from ..table import Random, fixed, graph, op, without_folding

r = Random()
KSIZE, STRIDES = [1, 3, 2, 1], [1, 2, 2, 1]
SAME = {"ksize": KSIZE, "strides": STRIDES, "padding": "SAME"}
VALID = {"ksize": KSIZE, "strides": STRIDES, "padding": "VALID"}
SAME_3D = {"ksize": [1, 2, 1, 3, 1], "strides": [1, 2, 1, 2, 1], "padding": "SAME"}
V2 = fixed(KSIZE), fixed(STRIDES)
RATES = {"strides": [1, 2, 1, 1], "rates": [1, 1, 2, 1], "padding": "SAME"}

IMAGE, POOLED = r.normal(2, 5, 6, 2) - 1, r.normal(2, 3, 3, 2)
VOLUME, POOLED_VOLUME = r.normal(1, 3, 2, 5, 2), r.normal(1, 2, 2, 3, 2)
TIES = r.integers(0, 2, 2, 5, 6, 2).astype(np.float32)
HEIGHTS, DILATED = r.normal(2, 3, 2), r.normal(2, 3, 6, 2)


def after_pooling(op_type, pool_type, x, gradient, **window):
    def function(x, gradient):
        y = getattr(tf.raw_ops, pool_type)(input=x, **window)
        return getattr(tf.raw_ops, op_type)(orig_input=x, orig_output=y, grad=gradient, **window)

    return graph(op_type, function, x, gradient)


CASES = without_folding(
    op("MaxPool", IMAGE, **SAME).also(r.normal(1, 4, 1, 3)).also(r.normal(0, 4, 4, 3)),
    op("MaxPool", np.where(IMAGE > 0, np.nan, IMAGE), **VALID),
    op("MaxPool", r.integers(-9, 9, 1, 4, 4, 2, dtype=np.int8), **VALID).only("known"),
    op("MaxPool", r.normal(1, 2, 2, 6), ksize=[1, 1, 1, 3], strides=[1, 1, 1, 3], padding="VALID"),
    op("MaxPoolV2", IMAGE, *V2, padding="SAME"),
    op("MaxPool3D", VOLUME, **SAME_3D),
    op("AvgPool", IMAGE, **SAME).also(r.normal(1, 4, 1, 3)),
    op("AvgPool3D", VOLUME, **SAME_3D),
    op("AvgPoolGrad", list(IMAGE.shape), POOLED, **SAME).hiding((), range(4)),
    op("AvgPool3DGrad", fixed(VOLUME.shape), POOLED_VOLUME, **SAME_3D),
    op("MaxPoolGradV2", IMAGE, POOLED, POOLED, *V2, padding="SAME")
    .also(TIES, POOLED, POOLED)
    .fails_on(IMAGE, POOLED, POOLED[:, 1:]),
    after_pooling("MaxPoolGrad", "MaxPool", IMAGE, POOLED, **SAME).also(TIES, POOLED),
    after_pooling("MaxPool3DGrad", "MaxPool3D", VOLUME, POOLED_VOLUME, **SAME_3D).also(
        VOLUME.round(), POOLED_VOLUME
    ),
    after_pooling("MaxPoolGradGrad", "MaxPool", IMAGE, TIES, **SAME),
    after_pooling("MaxPool3DGradGrad", "MaxPool3D", VOLUME, -VOLUME, **SAME_3D),
    op(
        "MaxPoolGradGradV2",
        IMAGE,
        tf.nn.max_pool2d(IMAGE, KSIZE, STRIDES, "SAME").numpy(),
        TIES,
        *V2,
        padding="SAME",
    ),
    op("MaxPoolWithArgmax", IMAGE, **SAME).also(TIES),
    op("MaxPoolWithArgmax", IMAGE, **VALID, include_batch_in_index=True).only("known"),
    op(
        "MaxPoolGradWithArgmax",
        IMAGE,
        POOLED,
        r.integers(0, 60, 2, 3, 3, 2, dtype=np.int64),
        **SAME,
    ),
    op("Dilation2D", IMAGE, HEIGHTS, **RATES).fails_on(IMAGE, r.normal(2, 3, 1)),
    op("Dilation2DBackpropInput", IMAGE, HEIGHTS, DILATED, **RATES),
    op("Dilation2DBackpropFilter", IMAGE, HEIGHTS, DILATED, **RATES),
    op("ExtractImagePatches", IMAGE, ksizes=KSIZE, **RATES),
    op(
        "ExtractVolumePatches",
        VOLUME,
        ksizes=[1, 2, 1, 3, 1],
        strides=[1, 1, 1, 2, 1],
        padding="VALID",
    ),
)
