import numpy as np
import tensorflow as tf

from ..table import Random, fixed, graph, op, without_folding

r = Random()
SPACE, VOLUME = (0, 1, 2), (0, 1, 2, 3)
SAME = {"strides": [1, 2, 2, 1], "padding": "SAME"}
SAME_3D = {"strides": [1, 1, 2, 3, 1], "padding": "SAME"}
MIRRORED = fixed([[0, 0], [1, 1], [2, 1], [0, 0]])
EXPLICIT = {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 3, 0, 1, 2, 0, 0]}


def gradients(name, convolve, x, weights):
    """Both gradient ops, as training meets them."""

    def function(x, weights):
        with tf.GradientTape() as tape:
            tape.watch([x, weights])
            loss = tf.reduce_sum(tf.square(convolve(x, weights))) / 8
        return tape.gradient(loss, [x, weights])

    case = graph(name, function, x, weights).only("known", "unknown")
    return case.hiding(range(x.ndim - 1), ()).within(atol=1e-4, because="two sums in a row")


def through_xla(case):
    """TensorFlow's own CPU kernels lack grouped and dilated gradients."""
    return case.like(tf.function(case.function, jit_compile=True))


def doubled(x, weights):
    n, height, width, _ = tf.unstack(tf.shape(x))
    return tf.nn.conv2d_transpose(x, weights, [n, height * 2, width * 2, 2], 2, "SAME")


def dilated(x, weights):
    """Through SpaceToBatchND and BatchToSpaceND."""
    return [
        tf.nn.convolution(x, weights, padding="SAME", dilations=[2, 3]),
        tf.nn.convolution(x[:, 0], weights[0], padding="VALID", dilations=2),
        tf.nn.depthwise_conv2d(x, weights[..., :1], [1] * 4, "SAME", dilations=[2, 2]),
    ]


def cropped_more_than_padded(x, weights):
    batches = tf.space_to_batch(x, [2, 2], [[0, 0], [1, 1]])
    return tf.batch_to_space(tf.nn.conv2d(batches, weights, 1, "VALID"), [2, 2], [[1, 2], [0, 1]])


CASES = without_folding(
    op("Conv2D", r.normal(2, 6, 7, 3), r.normal(3, 2, 3, 4), **SAME)
    .also(r.normal(1, 5, 4, 3), r.normal(2, 3, 3, 2))
    .fails_on(r.normal(1, 5, 4, 3), r.normal(2, 3, 2, 2)),
    op(
        "Conv2D",
        r.normal(1, 6, 7, 4),
        r.normal(3, 2, 2, 6),
        strides=[1] * 4,
        dilations=[1, 2, 1, 1],
        **EXPLICIT,
    ).only("known"),
    op("Conv3D", r.normal(1, 3, 5, 6, 2), r.normal(2, 3, 3, 2, 3), **SAME_3D).hiding(VOLUME, ()),
    op(
        "Conv",
        r.normal(2, 2, 5, 4, 3),
        r.normal(3, 2, 3, 2),
        batch_dims=2,
        **SAME,
    ).hiding(VOLUME, ()),
    op("DepthwiseConv2dNative", r.normal(2, 6, 7, 3), r.normal(3, 3, 3, 1), **SAME)
    .hiding(VOLUME, ())
    .fails_on(r.normal(2, 6, 7, 2), r.normal(3, 3, 3, 1)),
    graph("dilated", dilated, r.normal(2, 7, 8, 2), r.normal(3, 2, 2, 3))
    .hiding(SPACE, ())
    .also(r.normal(1, 4, 5, 2), r.normal(3, 2, 2, 3))
    .only("known", "unknown"),
    op(
        "FusedPadConv2D",
        r.normal(1, 4, 5, 2),
        MIRRORED,
        r.normal(3, 3, 2, 2),
        mode="REFLECT",
        **SAME,
    ).hiding(SPACE, ()),
    op(
        "FusedResizeAndPadConv2D",
        r.normal(1, 3, 3, 2),
        fixed([4, 5]),
        MIRRORED,
        r.normal(3, 3, 2, 2),
        mode="REFLECT",
        **SAME,
    ).hiding(SPACE, ()),
    graph("cropped", cropped_more_than_padded, r.normal(1, 8, 6, 2), r.normal(2, 2, 2, 3)).only(
        "known"
    ),
    graph("transposed", doubled, r.normal(2, 3, 4, 3), r.normal(4, 3, 2, 3)).hiding(SPACE, ()),
    op("Conv2DBackpropInput", [2, 7, 6, 2], r.normal(3, 1, 2, 3), r.normal(2, 4, 3, 3), **SAME)
    .hiding((), (), SPACE)
    .also([2, 8, 5, 2], r.normal(3, 1, 2, 3), r.normal(2, 4, 3, 3))
    .fails_on([2, 9, 6, 2], r.normal(3, 1, 2, 3), r.normal(2, 4, 3, 3)),
    op(
        "Conv2DBackpropFilter",
        r.normal(2, 7, 6, 2),
        fixed([3, 2, 2, 3]),
        r.normal(2, 4, 3, 3),
        **SAME,
    )
    .hiding(SPACE, SPACE)
    .fails_on(r.normal(2, 7, 6, 2), r.normal(2, 3, 3, 3)),
    through_xla(
        gradients(
            "grouped",
            lambda x, w: tf.nn.conv2d(x, w, [2, 1], "SAME", dilations=[3, 2]),
            r.normal(2, 7, 5, 4),
            r.normal(2, 3, 2, 6),
        )
    ).only("known"),
    gradients(
        "explicit",
        lambda x, w: tf.nn.conv2d(x, w, [1, 3], [[0, 0], [3, 0], [1, 2], [0, 0]]),
        r.normal(2, 4, 7, 2),
        r.normal(2, 3, 2, 3),
    ),
    op(
        "Conv3DBackpropInputV2",
        fixed([1, 3, 4, 7, 2]),
        r.normal(2, 3, 2, 2, 3),
        r.normal(1, 3, 2, 3, 3),
        **SAME_3D,
    ).hiding((), VOLUME),
    op(
        "Conv3DBackpropFilterV2",
        r.normal(1, 3, 4, 7, 2),
        fixed([2, 3, 2, 2, 3]),
        r.normal(1, 3, 2, 3, 3),
        **SAME_3D,
    ).hiding(VOLUME, VOLUME),
    op(
        "DepthwiseConv2dNativeBackpropInput",
        fixed([2, 5, 6, 3]),
        r.normal(3, 3, 3, 2),
        r.normal(2, 3, 3, 6),
        **SAME,
    ).hiding((), SPACE),
    op(
        "DepthwiseConv2dNativeBackpropFilter",
        r.normal(2, 5, 6, 3),
        fixed([3, 3, 3, 2]),
        r.normal(2, 3, 3, 6),
        **SAME,
    ),
    op(
        "Conv2D",
        r.normal(1, 4, 4, 2, dtype=np.float64),
        r.normal(2, 2, 2, 2, dtype=np.float64),
        **SAME,
    ).only("known"),
)
