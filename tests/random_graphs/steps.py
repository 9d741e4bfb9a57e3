"""The steps that a random graph is made of. Each writes a Python expression around its operand.

A step need not be valid: the generator runs it, and drops it if TensorFlow objects.
"""

from collections.abc import Callable
from dataclasses import dataclass

DTYPES = (
    *["float32"] * 12,
    *["int32"] * 4,
    *("int64", "int8", "uint8", "int16", "uint32", "bool"),
    *("float16", "bfloat16", "float64", "complex64"),
)


@dataclass(frozen=True)
class Step:
    write: Callable
    """Takes the generator and the operand."""
    kinds: str
    ranks: range
    rounds: bool
    """Its last digits may differ from TensorFlow's."""
    jumps: bool
    """It makes much of the last digits, so it takes only values that are exact."""


STEPS = []
LAYERS = []
"""The steps of the graphs that look like networks, which the kernels fuse."""


def steps(*texts, kinds="biufc", ranks=range(6), rounds=False, jumps=False, weight=1, into=STEPS):
    """A text is a function, or a template whose fields are `x` and properties of the generator."""
    for text in texts:
        write = text if callable(text) else lambda g, x, text=text: text.format(g=g, x=x)
        into.extend([Step(write, kinds, ranks, rounds, jumps)] * weight)


MATRICES, VECTORS = range(2, 6), range(1, 6)

# Element-wise.
steps("{x} + {g.other}", "{x} * {g.other}", "{g.other} - {x}", kinds="iufc", weight=4)
steps("tf.maximum({x}, {g.other})", "tf.nn.relu({x})", "tf.nn.relu6({x})", kinds="iuf", weight=2)
steps("-{x}", "abs({x})", "tf.square({x})", "tf.add_n([{x}, {g.other}])", kinds="ifc")
steps(
    "tf.sigmoid({x})", "tf.tanh({x})", "tf.nn.gelu({x})", "tf.nn.silu({x})", kinds="f", rounds=True
)
steps("tf.nn.softplus({x})", "tf.math.rsqrt(abs({x}) + 1)", kinds="f", rounds=True)
steps("{x} / {g.other}", "tf.sin({x})", "tf.math.log({x})", kinds="f", rounds=True, jumps=True)
steps(
    "{x} // {g.other}", "{x} % {g.other}", "tf.round({x})", "tf.sign({x})", kinds="iuf", jumps=True
)
steps("{x} < {g.other}", "tf.equal({x}, {g.other})", "cast({x}, '{g.dtype}')", jumps=True, weight=2)
steps("tf.where({g.mask}, {x}, {g.other})", weight=3)
steps("{x} & {g.other}", "{x} ^ {g.other}", "~{x}", kinds="biu")

# Reductions and searches.
steps(
    "tf.reduce_sum({x}, {g.axes}, {g.flag})",
    "tf.reduce_max({x}, {g.axes}, {g.flag})",
    "tf.cumsum({x}, {g.axis}, {g.flag}, {g.flag})",
    kinds="iuf",
    ranks=VECTORS,
    weight=2,
)
steps("tf.reduce_any({x}, {g.axes}, {g.flag})", "tf.reduce_all({x})", kinds="b", weight=3)
steps(
    "{x} - tf.reduce_mean({x}, {g.axes}, True)",
    "tf.nn.softmax({x}, {g.axis})",
    "tf.nn.log_softmax({x})",
    "normalized({x})",
    kinds="f",
    ranks=VECTORS,
    rounds=True,
)
steps(
    "tf.argmax({x}, {g.axis})",
    "tf.sort({x}, {g.axis})",
    "tf.math.top_k({x}, {g.small})[{g.flag}]",
    "tf.unique(tf.reshape({x}, [-1]))[{g.flag}]",
    "tf.boolean_mask({x}, {x} > 0)",
    "tf.where({x})",
    ranks=VECTORS,
    jumps=True,
)

# Shapes and indices.
steps(
    "tf.transpose({x}, {g.permutation})",
    "tf.reshape({x}, [tf.shape({x})[0], -1])",
    "tf.concat([{x}, {g.other}], {g.axis})",
    "{x}[{g.subscript}]",
    "tf.pad({x}, {g.paddings})",
    ranks=VECTORS,
    weight=3,
)
steps(
    "tf.reshape({x}, [-1, {g.small}])",
    "tf.reshape({x}, tf.shape({x})[::-1])",
    "tf.pad({x}, {g.paddings}, 'REFLECT')",
    "tf.tile({x}, {g.multiples})",
    "tf.reverse({x}, {g.axes})",
    "tf.roll({x}, {g.count}, {g.axis})",
    "tf.split({x}, 2, {g.axis})[{g.flag}]",
    "tf.gather({x}, {g.indices}, axis={g.axis})",
    "tf.gather_nd({x}, {g.indices}[..., None])",
    "{x}[{g.count} :]",
    "{x} * tf.cast(tf.shape({x})[{g.axis}], {x}.dtype)",
    "tf.range(tf.shape({x})[{g.axis}])",
    "tf.tensor_scatter_nd_add({x}, [[{g.count}]], {x}[:1])",
    "tf.tensor_scatter_nd_update({x}, [[{g.count}]], {x}[-1:])",
    "tf.math.unsorted_segment_sum({x}, tf.range(tf.shape({x})[0]) % 2, 3)",
    ranks=VECTORS,
)
steps(
    "tf.expand_dims({x}, {g.axis})",
    "tf.stack([{x}, {g.other}], {g.axis})",
    "tf.broadcast_to({x}, tf.shape({g.other}))",
    "tf.ones_like({x})",
)
steps("tf.one_hot({x}, 3)", kinds="i", ranks=range(4))
steps("tf.linalg.band_part({x}, {g.small}, 0)", "tf.linalg.diag_part({x})", ranks=MATRICES)


# Products and windows, which become the tuned kernels.
def dense(g, x):
    width = g.choice([1, 3, 8, 16, 37, 70])
    return f"{x} @ {g.weights(x.shape[-1], width)} + {g.weights(width)}"


def convolution(g, x):
    groups = g.choice([1, 1, 1, 2])
    shape = (*g.window, x.shape[-1] // groups, g.choice([2, 6, 16, 34, 64, 96]))
    strides, dilations = g.choice([(1, 1), (1, 1), (2, 1), ([1, 2], 1), (1, 2)])
    return f"tf.nn.conv2d({x}, {g.weights(*shape)}, {strides}, {g.padding}, dilations={dilations})"


def depthwise(g, x):
    weights, stride = g.weights(*g.window, x.shape[-1], g.choice([1, 1, 2])), g.choice([1, 2])
    return f"tf.nn.depthwise_conv2d({x}, {weights}, [1, {stride}, {stride}, 1], {g.padding})"


def transposed_convolution(g, x):
    shape = f"tf.concat([tf.shape({x})[:3] * [1, 2, 2], [4]], 0)"
    return f"tf.nn.conv2d_transpose({x}, {g.weights(*g.window, 4, x.shape[-1])}, {shape}, 2)"


def scale_and_shift(g, x):
    return f"{x} * {g.weights(x.shape[-1])} + {g.weights(x.shape[-1])}"


steps(dense, kinds="f", ranks=MATRICES, rounds=True, weight=8)
steps(scale_and_shift, kinds="f", ranks=VECTORS, weight=4)
steps(
    "tf.matmul({x}, {g.other}, transpose_b=True)",
    "tf.matmul({x}, {g.other}, transpose_a=True)",
    "tf.einsum('...ij,...kj->...ik', {x}, {g.other})",
    "tf.nn.softmax(tf.matmul({x}, {x}, transpose_b=True) / 8) @ {x}",
    kinds="if",
    ranks=MATRICES,
    rounds=True,
    weight=2,
)
steps(convolution, convolution, depthwise, kinds="f", ranks=range(4, 5), rounds=True, weight=14)
steps(
    "tf.nn.max_pool2d({x}, {g.window}, {g.small}, {g.padding})",
    "tf.nn.avg_pool2d({x}, {g.window}, {g.small}, {g.padding})",
    "tf.reduce_mean({x}, [1, 2], {g.flag})",
    "tf.pad({x}, [[0, 0], [0, 1], [1, 1], [0, 0]])",
    "tf.image.resize({x}, [3, 5])",
    transposed_convolution,
    kinds="f",
    ranks=range(4, 5),
    rounds=True,
    weight=5,
)

# Control flow. `inner` is a step of its own, in which the operand's name stands for the argument.
steps(
    "loop({g.count}, lambda {x}: {g.inner}, {x}, reshapes={g.flag})",
    "tf.cond({g.predicate}, lambda: {g.inner}, lambda: {g.inner})",
    weight=6,
)
steps("tf.switch_case({g.count}, [lambda: {g.inner}, lambda: {x}, lambda: {g.inner}])", weight=2)
steps(
    "tf.map_fn(lambda row: (lambda {x}: {g.inner})(row[None]), {x})",
    "tf.scan(lambda total, row: total + row, {x})",
    ranks=range(1, 5),
)
steps("gradient(lambda {x}: {g.inner}, {x})", kinds="f", jumps=True, rounds=True, weight=4)

# Variables.
steps("{g.variable}.assign_add({x})", "{x} * {g.variable}", kinds="iuf", weight=3)
steps("exchange({g.variable}, {x})", "exchange({g.growing_variable}, {x})", weight=2)
steps("{g.variable}.scatter_nd_add([[{g.count}]], {x}[:1])", kinds="if", ranks=VECTORS)


# Networks.
def layers(*texts, ranks=MATRICES, weight=1):
    steps(*texts, kinds="f", ranks=ranks, rounds=True, weight=weight, into=LAYERS)


def inverted_residual(g, x):
    wide = g.choice([32, 136, 200])
    expanded = f"tf.nn.relu6(tf.nn.conv2d({x}, {g.weights(1, 1, x.shape[-1], wide)}, 1, 'SAME'))"
    weights, stride = g.weights(*g.window, wide, 1), g.choice([1, 2])
    return f"tf.nn.depthwise_conv2d({expanded}, {weights}, [1, {stride}, {stride}, 1], {g.padding})"


def recurrence(g, x):
    units = g.choice([3, 16, 20])
    weights = g.weights(x.shape[-1], 2 * units), g.weights(units, 2 * units)
    return f"recurrent({x}, {', '.join(weights)}, backwards={g.flag})[{g.flag}]"


def attention(g, x):
    heads = f"tf.reshape({x} @ {g.weights(x.shape[-1], 24)}, [tf.shape({x})[0], -1, 3, 8])"
    return f"attend(tf.transpose({heads}, [0, 2, 1, 3]))"


layers(dense, dense, scale_and_shift, "{x} + {g.other}", "{x} * {g.other}", weight=3)
layers(
    *(
        f"tf.nn.{name}({{x}})"
        for name in ("relu", "relu6", "silu", "gelu", "tanh", "elu", "softmax")
    ),
    "normalized({x})",
    "tf.nn.softmax({x}, {g.axis})",
    "tf.where({g.mask}, {x}, -3.0)",
    "{x}[..., ::-1][..., :3] * tf.sigmoid({x}[..., -3:])",
    "tf.multiply(*tf.split({x}, 2, -1))",
    "{x} * tf.sigmoid(tf.reduce_mean({x}, {g.axes}, True))",
    "{x} - tf.reduce_max({x}, {g.axes}, True)",
    "tf.reduce_sum({x} * {g.other}, {g.axis}, {g.flag})",
    "tf.transpose({x}, {g.permutation})",
    "tf.reshape({x}, [tf.shape({x})[0], -1])",
    "tf.concat([{x}, {g.other}], -1)",
    "tf.pad({x}, {g.paddings})",
    "{x}[{g.subscript}]",
    "tf.matmul({x}, {g.other}, transpose_b=True) / 16",
    "tf.matmul({x}, {g.other}, transpose_a=True) / 16",
    "loop({g.count}, lambda {x}: {g.inner}, {x}, reshapes=False)",
)
layers(recurrence, attention, ranks=range(3, 4), weight=5)
layers(convolution, convolution, depthwise, ranks=range(4, 5), weight=6)
layers(
    inverted_residual,
    transposed_convolution,
    "tf.nn.max_pool2d({x}, {g.window}, {g.small}, {g.padding})",
    "tf.nn.avg_pool2d({x}, {g.window}, {g.small}, {g.padding})",
    "tf.pad({x}, [[0, 0], [0, 1], [1, 1], [0, 0]])",
    ranks=range(4, 5),
    weight=3,
)
steps("tf.expand_dims({x}, {g.axis})", ranks=range(2), into=LAYERS)
