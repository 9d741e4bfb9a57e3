"""Random programs for each CPU kernel. Each gives a function and the shapes of its arguments."""

import numpy as np

from tf2iree import arrays as xp
from tf2iree.dialects import nn


class Draw:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def one_of(self, *choices):
        return choices[self.random.integers(len(choices))]

    def size(self, most):
        """Ragged on purpose, and often 1."""
        return self.one_of(1, *map(int, self.random.integers(2, most + 1, 4)))

    def weights(self, *shape):
        scale = max(np.prod(shape[:-1]), 1) ** -0.5
        return xp.constant((scale * self.random.standard_normal(shape)).astype(np.float32))

    def epilogue(self, width):
        bias, gain = self.weights(width), self.weights(width)
        return self.one_of(
            lambda y: y,
            lambda y: xp.clip(y * gain + bias, 0, 6),
            lambda y: (y + bias) / (1 + xp.exp(-y)),
            lambda y: y * (1 + xp.erf(y)),
            lambda y: xp.where(y > bias, y, xp.tanh(y)),
        )

    def window(self, rank, most=4):
        extents = [self.size(most) for _ in range(rank)]
        strides, dilations = ([self.one_of(1, 1, 2, 3) for _ in range(rank)] for _ in range(2))
        explicit = [(self.one_of(0, 1, 2), self.one_of(0, 1, 3)) for _ in range(rank)]
        padding = self.one_of("SAME", "VALID", explicit)
        space = [
            (k - 1) * d + self.size(30 // rank) for k, d in zip(extents, dilations, strict=True)
        ]
        return (
            space,
            extents,
            lambda x: nn.Window.over(x.shape[1:-1], extents, strides, padding, dilations),
        )


def same(x, weights, stride=1):
    return nn.convolve(
        x, weights, nn.Window.over(x.shape[1:-1], weights.shape[:2], [stride] * 2, "SAME")
    )


def dense(draw):
    depth, columns = draw.one_of(draw.size(70), 0, 4160, 300), draw.size(150)
    weights, finish = draw.weights(depth, columns), draw.epilogue(columns)
    rows = draw.one_of(draw.size(40), 300)

    def program(x, residual):
        return finish(nn.matmul(x, weights) + xp.with_shape(residual, [x.shape[0], columns]))

    return program, [("rows", rows), depth], [("rows", rows), columns]


def contraction(draw):
    subscripts = draw.one_of(
        "bqhd,bkhd->bhqk",
        "bhqk,bkhd->bqhd",
        "km,kn->mn",
        "mk,nk->nm",
        "mk,k->m",
        "m,n->mn",
        "abc,dbe->adce",
    )
    known = {letter: (letter, draw.size(6 if letter in "abh" else 70)) for letter in subscripts}
    terms = subscripts.split("->")[0].split(",")
    return lambda a, b: nn.einsum(subscripts, a, b) * 0.5, *([known[c] for c in t] for t in terms)


def convolution(draw):
    space, extents, window = draw.window(draw.one_of(1, 2, 2, 3), 3)
    groups, depth, filters = draw.one_of(1, 1, 1, 3), draw.one_of(1, 3, 17, 32), draw.size(70)
    shape, finish = [*extents, depth, groups * filters], draw.epilogue(groups * filters)
    weights, x = draw.weights(*shape), [("n", draw.size(3)), *enumerate(space), groups * depth]
    if draw.one_of(True, False, False):
        return lambda x, weights: finish(nn.convolve(x, weights * 0.1, window(x))), x, shape
    return lambda x: finish(nn.convolve(x, weights, window(x))), x


def deep_convolution(draw):
    weights = draw.weights(3, 3, 400, draw.size(70))
    return lambda x: same(x, weights), [("n", 2), draw.size(7), draw.size(7), 400]


def narrow_convolution(draw):
    filters, depth = draw.one_of(1, 2), 8 + draw.size(20)
    weights, finish = draw.weights(3, 1 + draw.size(5), depth, filters), draw.epilogue(filters)
    x = [("n", 2), ("h", draw.size(9)), ("w", draw.size(9)), depth]
    return lambda x: finish(same(x, weights, 2)), x


def narrow_groups(draw):
    (space, extents, window), groups = draw.window(draw.one_of(1, 2), 3), 1 + draw.size(12)
    depth, filters = draw.one_of((1, 2), (2, 2), (1, 2), (3, 4), (4, 4))
    weights = draw.weights(*extents, depth, groups * filters)
    finish, x = draw.epilogue(groups * filters), [("n", 2), *enumerate(space), groups * depth]
    return lambda x: finish(nn.convolve(x, weights, window(x))), x


def group_reduction(draw):
    reduce, axes = draw.one_of(xp.sum, xp.max), draw.one_of([1, 3], [0, 1, 3])
    shape = [("n", 2), ("h", 7 + draw.size(30)), 1 + draw.size(8), ("c", 1 + draw.size(8))]
    return lambda x: reduce(x, axes) * 2, shape


def gated_convolution(draw):
    depth = draw.size(40)
    weights = draw.weights(1, 1, depth, draw.size(40))

    def program(x, gate):
        return same(x * xp.with_shape(gate, [x.shape[0], 1, 1, depth]), weights)

    return program, [("n", 3), draw.size(12), draw.size(12), depth], [("n", 3), 1, 1, depth]


def winograd(draw):
    filters, side = draw.one_of(16, 48, 160), draw.one_of(12, 24)
    weights, finish = draw.weights(3, 3, 32, filters), draw.epilogue(filters)
    space = [(axis, side + draw.size(5)) for axis in "hw"]
    padding = draw.one_of("SAME", "VALID", [(2, 0), (0, 3)])

    def program(x):
        return finish(
            nn.convolve(x, weights, nn.Window.over(x.shape[1:3], [3, 3], [1, 1], padding))
        )

    return program, [("n", 2), *space, 32]


def depthwise(draw):
    (space, extents, window), channels = draw.window(draw.one_of(1, 2, 2, 3), 5), 1 + draw.size(40)
    weights, finish = draw.weights(*extents, 1, channels), draw.epilogue(channels)
    return lambda x: finish(nn.convolve(x, weights, window(x))), [
        ("n", 2),
        *enumerate(space),
        channels,
    ]


def wide_depthwise(draw):
    """As in a filter's gradient, the window leaves few positions."""
    channels, batch = draw.one_of(draw.size(40), 150), draw.size(5)
    counts, extents = ([draw.size(most) for _ in range(2)] for most in (7, 12))
    strides, dilations = ([draw.one_of(1, 1, 2) for _ in range(2)] for _ in range(2))
    axes = zip(counts, strides, extents, dilations, strict=True)
    space = [(count - 1) * stride + (k - 1) * step + 1 for count, stride, k, step in axes]
    padding, finish = (
        draw.one_of("VALID", "VALID", [(0, 0), (1, 0), (0, 0)]),
        draw.epilogue(channels),
    )

    def program(x, weights):
        taps = weights.shape[:3]
        window = nn.Window.over(x.shape[1:-1], taps, [1, *strides], padding, [1, *dilations])
        return finish(nn.convolve(x, weights * 0.1, window))

    return program, [("n", 2), batch, *space, channels], [batch, *extents, 1, channels]


def inverted_bottleneck(draw):
    extent, wide, stride = draw.one_of(1, 1, 3), 70 + draw.size(40), draw.one_of(1, 2)
    first, second = (
        draw.weights(extent, extent, 5, wide),
        draw.weights(*[draw.one_of(3, 5)] * 2, 1, wide),
    )
    between, finish = draw.epilogue(wide), draw.epilogue(wide)
    x = [("n", 2), 40 + draw.size(60), 20 + draw.size(30), 5]
    pool = draw.one_of(xp.mean, xp.max, lambda y, _: y[:, 0])

    def program(x):
        y = finish(same(between(same(x, first)), second, stride))
        return y, pool(y, [1, 2])

    return program, x


def inverted_bottleneck_of_any_size(draw):
    extent, wide, stride = draw.one_of(1, 1, 3), 16 + draw.size(60), draw.one_of(1, 2)
    first, second = draw.weights(extent, extent, 5, wide), draw.weights(3, 5, 1, wide)
    between, padding = draw.epilogue(wide), draw.one_of([(1, 1), (2, 2)], [(0, 1), (1, 3)])

    def program(x):
        window = nn.Window.over(x.shape[1:3], [3, 5], [stride] * 2, padding)
        return nn.convolve(between(same(x, first)), second, window)

    return program, [("n", 2), ("h", 2 + draw.size(40)), ("w", 50 + draw.size(120)), 5]


def network(draw):
    """Layers with skips and branches, whose results are large enough to share buffers."""
    widths = [64, *(draw.one_of(64, 96, 160) for _ in range(9))]
    sources = [draw.one_of(n, n, max(n - 1, 0), n // 2) for n in range(9)]
    layers = [draw.weights(1, 1, widths[source], widths[n]) for n, source in enumerate(sources, 1)]

    def program(x):
        values = [x]
        for source, weights in zip(sources, layers, strict=True):
            y = same(values[source], weights)
            values.append(next((y + each for each in values[1:] if each.shape == y.shape), y))
        return values[-1], xp.max(values[-2], [1, 2]), values[sources[-3]][:, 1:]

    return program, [("n", 3), 13, 12, 64]


def lookup(draw):
    """Blends two pixels, as a resize does, or takes rows of a table."""
    table, finish = draw.weights(9, width := 1 + draw.size(70)), draw.epilogue(width)

    def resize(x):
        is_used = xp.constant([True, False])

        def element(n, i, j, c):
            near, far = (x[n, xp.minimum((i + k) // 2, x.shape[1] - 1), j, c] for k in (0, 1))
            return xp.where(is_used[j % 2], near + (far - near) * table[i % 9, 0], 2)

        return finish(xp.tabulate([x.shape[0], 2 * x.shape[1], *x.shape[2:]], element))

    def embed(x):
        return xp.take(table, (x[..., 0] > 0).astype(np.int32) * 8) + x

    x = [("n", 2), ("h", draw.size(9)), ("w", draw.size(9)), width]
    return draw.one_of(resize, resize, embed), x


def dense_block(draw):
    """Each layer reads all that came before."""
    growth, first = draw.size(20), draw.size(40)
    layers = [draw.weights(1, 1, first + n * growth, growth) for n in range(3)]

    def program(x):
        for weights in layers:
            earlier, x = x, xp.concatenate([x, same(xp.maximum(x, 0), weights)], -1)
        return x, earlier

    return program, [("n", 2), ("h", draw.size(9)), draw.size(9), first]


def pooling(draw):
    space, _, window = draw.window(draw.one_of(1, 2, 2, 3))
    pool = draw.one_of(nn.max_pool, nn.sum_pool)
    return lambda x: pool(x, window(x)), [("n", 2), *enumerate(space), draw.size(40)]


def softmax(draw):
    shape = [("rows", draw.size(9)), ("width", draw.size(150))]
    return lambda x, mask: nn.softmax(30 * x + xp.with_shape(mask[0], x.shape[1:])), shape, shape


def broadcasting(draw):
    """Its sizes are unknown to be equal, and any of them may be 1."""
    rows, width = 1 + draw.size(5), 1 + draw.size(40)
    weights = draw.weights(width, width)
    finish = draw.one_of(lambda y: y, nn.softmax, lambda y: y - xp.max(y, 1, keepdims=True))

    def program(x, y):
        return finish(x * y + 1), nn.matmul(x[:, 1:], weights[1:]) - y

    return program, [("m", rows), ("n", width)], [("p", rows), ("q", width)]


def normalization(draw):
    def program(x):
        deviation = x - xp.mean(x, -1, keepdims=True)
        return deviation / xp.sqrt(xp.mean(deviation * deviation, -1, keepdims=True) + 1e-2)

    return program, [("n", 2), draw.size(5), ("width", 7 + draw.size(150))]


def reduction(draw):
    reduce, axes = draw.one_of(xp.sum, xp.max, xp.min), draw.one_of([2], [1], [0, 1], [1, 2])
    return lambda x: reduce(x, axes) * 2, [(axis, 7 + draw.size(40)) for axis in "abc"]


def recurrence(draw):
    depth, units, is_reversed = draw.size(20), draw.size(50), draw.one_of(True, False)
    inward, across, again = (
        draw.weights(*s) for s in [(depth, 2 * units), (units, 2 * units), (units, units)]
    )

    def program(xs):
        steps, batch, _ = xs.shape

        def cell(t, state, outputs):
            t = steps - 1 - t.as_size() if is_reversed else t.as_size()
            gates = xp.tanh(nn.matmul(xs[t], inward) + nn.matmul(state, across))
            new = xp.tanh(nn.matmul(gates[:, :units] * state, again)) + gates[:, units:]
            return new, xp.update_slice(outputs, xp.expand_dims(new, 0), [t, 0, 0])

        initial = [xp.full([batch, units], 0.5), xp.zeros([steps, batch, units], np.float32)]
        return xp.for_loop(0, steps, cell, initial)

    return program, [("steps", 1 + draw.size(6)), ("batch", 1 + draw.size(10)), depth]


def attention(draw):
    """With a mask that may broadcast at run time, and keys that fill several chunks."""
    depth, width = draw.one_of(draw.size(20), 70), draw.size(40)
    keys, is_by_head = ("keys", draw.one_of(draw.size(40), 300)), draw.one_of(True, False)
    queries, finish = ("queries", draw.one_of(draw.size(20), 140)), draw.epilogue(width)
    order = "bhkd" if is_by_head else "bkhd"

    def program(q, k, v, mask):
        scores = nn.einsum(f"bqhd,{order}->bhqk", q, k) * 0.25
        weights = nn.softmax(scores + xp.where(mask > 1.5, -np.inf, mask))
        return finish(nn.einsum(f"bhqk,{order}->bqhd", weights, v))

    sizes = {"b": ("n", 2), "h": draw.size(3), "k": keys}
    k, v = ([sizes.get(c, last) for c in order] for last in (depth, width))
    return program, [sizes["b"], queries, sizes["h"], depth], k, v, [sizes["b"], 1, 1, keys]


def cached_attention(draw):
    """A step of a decoder, which joins its key to the cache and slices both out again."""
    heads, depth, rows = draw.size(3), draw.one_of(draw.size(20), 64), draw.one_of(1, 1, 3)
    at = draw.one_of(0, 1)

    def program(new, cache):
        pairs = [xp.concatenate([cache[n], new * (n + 1)], 2) for n in range(2)]
        weights = nn.softmax(nn.einsum("bhqd,bhkd->bhqk", new, pairs[0]) * 0.25)
        joined, length = xp.stack(pairs), cache.shape[3]
        old, last = xp.slice_axis(joined, 3, at, length), xp.slice_axis(joined, 3, length, rows)
        return nn.einsum("bhqk,bhkd->bhqd", weights, pairs[1]), old + 1, last

    length = ("length", draw.one_of(draw.size(20), 300))
    return program, [2, heads, rows, depth], [2, 2, heads, length, depth]


KERNELS = {
    dense: "matmul",
    contraction: "matmul",
    convolution: "conv|depthwise",
    deep_convolution: "conv",
    narrow_convolution: "narrow",
    gated_convolution: "conv",
    winograd: "winograd",
    depthwise: "depthwise",
    inverted_bottleneck: r"conv\w+depthwise",
    pooling: "pool",
    softmax: "softmax",
    broadcasting: "matmul",
    normalization: "rows",
    reduction: "rows|columns",
    recurrence: "recurrence",
    network: "conv",
    lookup: "lookup",
    dense_block: "conv",
    narrow_groups: "grouped",
    group_reduction: "columns",
    inverted_bottleneck_of_any_size: r"conv\w+depthwise",
    attention: "attention",
    cached_attention: "attention",
}
"""Each with what the name of its kernel holds."""


def kernels_for(isa, **options):
    spelled = "".join(f" {name}={value}" for name, value in options.items())
    kernels = f"select-cpu-kernels{{isa={isa}{spelled}}}"
    return ["optimize", kernels, "plan-cpu-buffers", "nn-expand-to-linalg", "flatten-control-flow"]


class Program:
    """A size `(name, n)` may be unknown at compile time, and is then tried as 0 and 1 too."""

    def __init__(self, make, seed):
        self.draw = Draw([seed, [*KERNELS, make].index(make)])
        self.function, *self.shapes = make(self.draw)
        names = dict.fromkeys(n[0] for shape in self.shapes for n in shape if isinstance(n, tuple))
        is_hidden = make in (broadcasting, inverted_bottleneck_of_any_size)
        self.unknown = [name for name in names if is_hidden or self.draw.one_of(True, False)]
        specs = [
            (self.shape(each, dict.fromkeys(self.unknown)), np.float32) for each in self.shapes
        ]
        self.source = self.function, specs

    def shape(self, shape, sizes):
        return [sizes.get(*n) if isinstance(n, tuple) else n for n in shape]

    def calls(self):
        extremes = [{name: n} for name in self.unknown if isinstance(name, str) for n in (0, 1)]
        for sizes in ({}, *extremes):
            shapes = [self.shape(each, sizes) for each in self.shapes]
            yield [self.draw.random.standard_normal(shape, np.float32) for shape in shapes]
