import numpy as np
import tensorflow as tf

from ..table import Random, graph, op, without_folding

r = Random()
X, GRADIENT = r.normal(2, 3, 2, 4), r.normal(2, 3, 2, 4)
SCALE, OFFSET, MEAN, VARIANCE = r.normal(4), r.normal(4), r.normal(4), r.uniform(0.5, 2, 4)
LOCAL = {"depth_radius": 1, "bias": 2.0, "alpha": 0.5, "beta": 0.75}


def leading(count, case):
    """The later results are for the gradient's kernel alone."""
    return graph(case.name, lambda *xs: case.function(*xs)[:count], *case.inputs)


def batch_norm(op_type, x=X, **attributes):
    count = 5 if attributes.get("is_training", True) else 3
    return leading(count, op(op_type, x, SCALE, OFFSET, MEAN, VARIANCE, **attributes))


def batch_norm_gradient(op_type, *reserved, **attributes):
    return leading(3, op(op_type, GRADIENT, X, SCALE, MEAN, VARIANCE, *reserved, **attributes))


def local_response_gradient(x, gradient):
    y = tf.raw_ops.LRN(input=x, **LOCAL)
    return tf.raw_ops.LRNGrad(input_grads=gradient, input_image=x, output_image=y, **LOCAL)


CASES = without_folding(
    op("BiasAdd", X, OFFSET).fails_on(X, r.normal(1)),
    op("BiasAdd", X, r.normal(3), data_format="NCHW").only("known"),
    op("BiasAddV1", X, OFFSET),
    op("BiasAddGrad", X),
    batch_norm("FusedBatchNorm", is_training=False),
    batch_norm("FusedBatchNormV2", X.astype(np.float16), is_training=False),
    batch_norm("FusedBatchNormV3", exponential_avg_factor=0.1),
    batch_norm("FusedBatchNormV3", X.transpose(0, 3, 1, 2), data_format="NCHW").only("known"),
    batch_norm_gradient("FusedBatchNormGrad", is_training=False),
    batch_norm_gradient("FusedBatchNormGradV2"),
    batch_norm_gradient("FusedBatchNormGradV3", 0.0),
    op("LRN", X, **LOCAL),
    op("LRN", X).only("known"),
    graph("LRNGrad", local_response_gradient, X, GRADIENT),
)
