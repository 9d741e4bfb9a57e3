"""Convolutions, pooling and the other layers of networks on images."""

from .epilogues import epilogue
from .program import motif

MOTIFS = []
IMAGES = range(4, 5)


def image(*channels, sides=(1, 4, 7, 9, 14)):
    def shape(p):
        space = [p.size(*sides, unknown=0.4) for _ in range(2)]
        return p.size(1, 2, 3), *space, p.choice(channels or (1, 3, 8, 17, 32))

    return shape


def _window(p):
    return p.choice([(1, 1), (3, 3), (3, 3), (2, 2), (1, 3), (5, 2)])


def _padded(p, x):
    """The operand and the padding of a window op. Explicit padding may be folded into it."""
    if not p.chance(0.25):
        return x, p.choice(["'SAME'", "'SAME'", "'VALID'"])
    widths = [[0, 0], *(p.random.choices([0, 1, 1, 2], k=2) for _ in range(2)), [0, 0]]
    if p.chance(0.15):
        widths[0] = [1, 0]
    how = p.choice(["", "", "", "", ", constant_values=1.0", ", 'SYMMETRIC'"])
    if p.kind == "extreme":
        how = ""
    return p.let(f"tf.pad({x}, {widths}{how})", x), p.choice(["'VALID'", "'VALID'", "'SAME'"])


def conv(p, x, window, filters, *, stride=1, dilation=1, groups=1):
    x, padding = _padded(p, x)
    weights = p.weights(*window, x.width // groups, filters)
    name = p.choice(["conv2d", "convolution"])  # The second spells a dilation with three ops.
    return p.let(f"tf.nn.{name}({x}, {weights}, {stride}, {padding}, dilations={dilation})", x)


def pointwise(p, x, filters):
    return p.let(f"tf.nn.conv2d({x}, {p.weights(1, 1, x.width, filters)}, 1, 'SAME')", x)


@motif(MOTIFS, image(), IMAGES, weight=2)
def convolution(p, x):
    stride, dilation = p.choice([(1, 1), (1, 1), (2, 1), ([1, 2], 1), (1, 2)])
    filters = p.choice([1, 6, 16, 35, 70])
    return conv(p, x, _window(p), filters, stride=stride, dilation=dilation)


@motif(MOTIFS, image(16, 16, 16, 32, 32, 17, sides=(11, 13, 14, 16, 25, 26)), IMAGES, weight=3)
def winograd(p, x):
    stride = p.choice([1] * 9 + [2])
    return conv(p, x, (3, 3), p.choice([16, 16, 16, 32, 48, 18]), stride=stride)


@motif(MOTIFS, image(8, 17, 32), IMAGES)
def narrow_convolution(p, x):
    return conv(p, x, p.choice([(3, 3), (1, 5), (2, 2)]), p.choice([1, 1, 2, 5]))


@motif(MOTIFS, image(4, 8, 12, 32), IMAGES)
def grouped_convolution(p, x):
    groups = x.width // p.choice([n for n in (1, 2, 4) if x.width % n == 0])
    return conv(p, x, _window(p), groups * p.choice([2, 2, 4, 3]), groups=groups)


@motif(MOTIFS, image(), IMAGES)
def depthwise(p, x):
    (x, padding), window = _padded(p, x), _window(p)
    weights = p.weights(*window, x.width, p.choice([1, 1, 1, 2]), fan_in=window[0] * window[1])
    stride, dilation = p.choice([(1, 1), (1, 1), (2, 1), (1, 2)])
    steps = f"[1, {stride}, {stride}, 1], {padding}, dilations={[dilation] * 2}"
    return p.let(f"tf.nn.depthwise_conv2d({x}, {weights}, {steps})", x)


@motif(MOTIFS, image(3, 8, 17, 32, sides=(7, 9, 14)), IMAGES)
def depthwise_filter_gradient(p, x):
    shape, stride = [*_window(p), x.width, p.choice([1, 1, 1, 2])], p.choice([1, 1, 2])
    steps = f"[1, {stride}, {stride}, 1], {p.choice([repr('SAME'), repr('VALID')])}"
    weights = p.weights(*shape, fan_in=shape[0] * shape[1])
    y = p.let(f"tf.nn.depthwise_conv2d({x}, {weights}, {steps})", x)
    gradient = f"tf.nn.depthwise_conv2d_backprop_filter({x}, {shape}, {y}, {steps})"
    # For an empty input, TensorFlow leaves its result unwritten.
    return p.let(f"tf.where(tf.size({y}) > 0, {gradient}, 0.0)", y)


def large_image(p):
    """Both sides are known, or neither."""
    height = p.size(9, 30, 30, 41, unknown=0.4)
    width = p.choice([24, 33]) if isinstance(height, int) else p.size(24, 70, unknown=0.9)
    return p.size(1, 2), height, width, p.choice([3, 8, 16])


@motif(MOTIFS, large_image, IMAGES, weight=2)
def inverted_bottleneck(p, x):
    wide = conv(p, x, p.choice([(1, 1), (1, 1), (3, 3)]), p.choice([24, 72, 72, 100]))
    between = epilogue(p, wide) if p.chance(0.5) else p.let(f"tf.nn.relu({wide})", wide)
    y = epilogue(p, depthwise(p, between))
    return global_pooling(p, y) if p.chance(0.4) else y


@motif(MOTIFS, image(), IMAGES)
def pooling(p, x):
    kind = p.choice(["max", "max", "avg"])
    x, padding = _padded(p, p.let(f"tf.nn.relu({x})", x) if p.chance(0.5) else x)
    text = f"tf.nn.{kind}_pool2d({x}, {list(_window(p))}, {p.choice([1, 2, 3])}, {padding})"
    return p.let(text, x, rounds=kind == "avg")


@motif(MOTIFS, image(), IMAGES)
def global_pooling(p, x):
    kind = p.choice(["max", "min"] if p.kind == "extreme" else ["mean", "max", "sum"])
    pooled = p.let(f"tf.reduce_{kind}({x}, [1, 2], True)", x, rounds=kind == "mean")
    if p.kind == "extreme" or p.chance(0.4):
        return pooled
    gate = p.let(f"tf.sigmoid({pointwise(p, p.tame(pooled), x.width)} / 8)", rounds=True)
    return pointwise(p, p.let(f"{p.tame(x)} * {gate}", gate), p.choice([8, 20]))


@motif(MOTIFS, image(4, 8, 32, sides=(4, 9, 14)), IMAGES)
def group_norm(p, x):
    groups = p.choice([n for n in (1, 2, 4) if x.width % n == 0])
    shape = f"tf.concat([tf.shape({x})[:3], [{groups}, {x.width // groups}]], 0)"
    split, kind = p.let(f"tf.reshape({x}, {shape})", x), p.choice(["max", "mean"])
    text = f"tf.reshape({split} - 0.5 * tf.reduce_{kind}({split}, [1, 2, 4], True), tf.shape({x}))"
    return p.let(text, x, rounds=kind == "mean")


@motif(MOTIFS, image(3, 8, 17), IMAGES)
def dense_block(p, x):
    for _ in range(p.choice([2, 3])):
        grown = pointwise(p, x, p.choice([1, 4, 9]))
        parts = p.choice([[x, grown]] * 4 + [[grown, x], [x, grown, x], [x, x]])
        x = p.let(f"tf.concat([{', '.join(map(str, parts))}], -1)", *parts)
    return x


@motif(MOTIFS, image(32, 64, sides=(12, 13, 16)), IMAGES)
def skip_connections(p, x):
    """Its tensors are large enough to take turns in buffers."""
    layers = [x]
    for _ in range(p.choice([3, 4, 5])):
        y = pointwise(p, p.tame(p.choice([*layers, *layers[-1:] * 3])), p.choice([64, 64, 80]))
        other = p.choice([each for each in (*layers, y) if each.width == y.width])
        layers.append(p.let(f"tf.maximum({y}, {other})", y, other) if p.chance(0.5) else y)
    return layers[-1]


@motif(MOTIFS, image(), IMAGES)
def channels_first(p, x):
    """Element-wise ops between two transposes, which may not undo each other."""
    y = epilogue(p, p.let(f"tf.transpose({x}, [0, 3, 1, 2])", x)) if p.is_static else None
    if y is None:
        y = p.let(f"tf.nn.relu(tf.transpose({x}, [0, 3, 1, 2]))", x)
    back = p.let(f"tf.transpose({y}, {p.choice([[0, 2, 3, 1], [0, 2, 3, 1], [0, 3, 2, 1]])})", y)
    return pointwise(p, back, 8)


@motif(MOTIFS, image(3, 8, 17, sides=(2, 4, 7)), IMAGES)
def upsampling(p, x):
    doubled = f"tf.shape({x})[1:3] * 2"
    if p.chance(0.6):
        method = p.choice(["bilinear", "nearest"])
        text = f"tf.image.resize({x}, {p.choice([doubled, '[3, 5]'])}, '{method}')"
        return p.let(text, x, rounds=method == "bilinear")
    shape = f"tf.concat([tf.shape({x})[:1], {doubled}, [6]], 0)"
    weights = p.weights(*_window(p), 6, x.width, fan_in=x.width)
    return p.let(f"tf.nn.conv2d_transpose({x}, {weights}, {shape}, 2)", x)


@motif(MOTIFS, lambda p: (p.size(1, 2), p.size(5, 9, 40), p.choice([1, 3, 17])), range(3, 4))
def convolution_along_time(p, x):
    weights, dilation = (
        p.weights(p.choice([1, 3, 4]), x.width, p.choice([1, 8, 20])),
        p.choice([1, 2]),
    )
    padding = p.choice(["'SAME'", "'VALID'"])
    return p.let(f"tf.nn.convolution({x}, {weights}, 1, {padding}, dilations={dilation})", x)
