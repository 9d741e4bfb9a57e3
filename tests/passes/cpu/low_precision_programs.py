"""Random programs for the kernels that multiply codes, or widen weights that are stored small."""

import itertools

import numpy as np

from tf2iree import arrays as xp
from tf2iree.dialects import nn
from tf2iree.dialects.nn.codes import Codes
from tf2iree.dialects.nn.quantization import Quantize, dequantize

from .kernel_programs import same


def words(draw, most):
    """A depth of whole words of codes, as a rule."""
    return 16 + 4 * draw.size(most // 4) + draw.one_of(0, 0, 0, 0, 0, 2)


def dense(draw):
    depth, columns = draw.one_of(words(draw, 80), 256, 4224), 64 + draw.size(40)
    subscripts = draw.one_of("mk,kn->mn", "mk,nk->mn", "km,kn->mn", "amk,kn->man")
    left, right = subscripts.split("->")[0].split(",")
    sizes = {"a": 3, "m": ("rows", draw.one_of(4 + draw.size(30), 300)), "k": depth, "n": columns}
    weights, finish = draw.weights(depth, columns), draw.epilogue(columns)
    weights = weights if right == "kn" else xp.transpose(weights, [1, 0])
    return lambda x: finish(nn.einsum(subscripts, x, weights)), [sizes[c] for c in left]


def heads(draw):
    weights = draw.weights(3 * 24, 70).reshape(3, 24, 70)
    return lambda x: nn.einsum("ahmd,hdn->amn", x, weights), [("n", 2), 3, ("rows", 7), 24]


def convolution(draw):
    space, extents, window = draw.window(draw.one_of(1, 2, 2), 3)
    groups, filters = draw.one_of(1, 1, 2), 64 + draw.size(9)
    depth = draw.one_of(words(draw, 24), 400 // groups)
    weights, finish = (
        draw.weights(*extents, depth, groups * filters),
        draw.epilogue(groups * filters),
    )
    x = [("n", 1 + draw.size(3)), *enumerate(space), groups * depth]
    return lambda x: finish(nn.convolve(x, weights, window(x))), x


def bottleneck(draw):
    depth, filters = words(draw, 12), 64 + draw.size(30)
    first, second = draw.weights(1, 1, depth, filters), draw.weights(3, 3, 1, filters)
    return lambda x: same(xp.clip(same(x, first), 0, 6), second), [("n", 2), 38, 37, depth]


def winograd(draw):
    weights = draw.weights(3, 3, 32, draw.one_of(16, 48, 160))
    return lambda x: same(x, weights), [("n", 2), 24, 25, 32]


def recurrence(draw):
    units = 16 + 2 * draw.size(30)
    weights = draw.weights(units, units)

    def program(xs):
        def cell(t, state):
            return [xp.tanh(xs[t.as_size()] + nn.matmul(state, weights))]

        return xp.for_loop(0, xs.shape[0], cell, [xp.zeros(xs.shape[1:], np.float32)])

    return program, [("steps", 3), ("batch", 1 + draw.size(6)), units]


def embedding(draw):
    """The table may serve a product too, on one row and on many."""
    words_, depth, is_tied = (
        70 + draw.size(40),
        draw.one_of(24, 128),
        draw.one_of(True, True, False),
    )
    table = draw.weights(words_, depth)

    def program(x):
        ids = xp.clip(abs(x[:, 0]) * 50, 0, words_ - 1).astype(np.int32)
        products = [nn.matmul(each, table, transpose_b=True) for each in (x[:1], x)] * is_tied
        return xp.take(table, ids), *products

    return program, [4 + draw.size(20), depth]


def chain(draw):
    """Layers with fixed ranges, whose kernels write each other's codes. All its sums are exact."""
    widths = [4 * draw.size(9), 4 * draw.size(20), 4 * draw.size(9), draw.size(30)]
    is_depthwise, is_shared = draw.one_of(True, False), draw.one_of(True, False)
    layers = []
    for depth, filters in itertools.pairwise(widths):
        side, most, low = draw.one_of(1, 3), draw.one_of(64, 127), draw.one_of(0, -31, -128)
        codes = draw.random.integers(-most, most + 1, (side, side, depth, filters), np.int8)
        scales = np.float32(2.0 ** draw.random.integers(-10, -7, (1, 1, 1, filters)))
        gains = np.float32(2.0 ** draw.random.integers(0, 2, draw.one_of(1, depth)))
        layers.append((Codes(codes, scales, np.zeros((1,) * 4, np.int8)), gains, low))
    taps = xp.constant(draw.random.integers(-1, 2, (3, 3, 1, widths[1])), np.float32)

    def program(x):
        x, results = xp.rint(x * 80) / 2, []
        for number, (weights, gains, low) in enumerate(layers):
            x = same(Quantize(low, low + 255)(x, xp.constant(gains)), dequantize(weights))
            x = same(x, taps) if is_depthwise and not number else x
            results += [x] if is_shared or number == 2 else []
        return results

    return program, [("n", 2), draw.one_of(5, 33), draw.one_of(7, 40), widths[0]]


PROGRAMS = [dense, heads, convolution, bottleneck, winograd, recurrence, embedding, chain]
