"""The fused cells of TensorFlow 1's `LSTMBlockCell`, `LSTMBlockFusedCell` and `GRUBlockCell`."""

from __future__ import annotations

import functools

from tf2iree import arrays as xp
from tf2iree.arrays import Array
from tf2iree.dialects import nn
from tf2iree.passes.lower.registry import rule
from tf2iree.passes.lower.rules.activations import sigmoid


def split_gates(x: Array, count: int, units: xp.Size) -> list[Array]:
    xp.same_size(x.shape[-1], count * units, message="the weights do not fit the state")
    return [xp.slice_axis(x, -1, n * units, units) for n in range(count)]


@rule("GRUBlockCell")
def gru_cell(
    x: Array, h: Array, gate_weights: Array, weights: Array, gate_bias: Array, bias: Array
) -> list[Array]:
    gates = sigmoid(nn.matmul(xp.concatenate([x, h], 1), gate_weights) + gate_bias)
    reset, update = split_gates(gates, 2, h.shape[1])
    candidate = xp.tanh(nn.matmul(xp.concatenate([x, reset * h], 1), weights) + bias)
    return [reset, update, candidate, update * (h - candidate) + candidate]


@rule("LSTMBlockCell")
def lstm_cell(
    x: Array,
    c: Array,
    h: Array,
    weights: Array,
    *others: Array,
    forget_bias: float = 1.0,
    cell_clip: float = 3.0,
    use_peephole: bool = False,
    gate_order: str = "icfo",
) -> tuple[Array, ...]:
    """Computes one step of an LSTM.

    `others` are the peepholes of the input, forget and output gates, and the bias.
    """
    *peepholes, bias = others
    c = xp.with_shape(c, h.shape)
    sums = nn.matmul(xp.concatenate([x, h], 1), weights) + bias
    gates = dict(zip(gate_order, split_gates(sums, 4, h.shape[1]), strict=True))

    @xp.elementwise
    def step(
        c: Array, i: Array, new: Array, f: Array, o: Array, *peeps: Array
    ) -> tuple[Array, ...]:
        if peeps:
            i, f = i + c * peeps[0], f + c * peeps[1]
        i, new, f = sigmoid(i), xp.tanh(new), sigmoid(f + forget_bias)
        c = i * new + f * c
        c = xp.clip(c, -cell_clip, cell_clip) if cell_clip > 0 else c
        o, squashed = sigmoid(o + c * peeps[2] if peeps else o), xp.tanh(c)
        return i, c, f, o, new, squashed, o * squashed

    used = [xp.with_shape(each, c.shape[1:]) for each in peepholes if use_peephole]
    return step(c, *(gates[name] for name in "icfo"), *used)


def block_lstm(
    order: str,
    steps: Array,
    x: Array,
    c: Array,
    h: Array,
    *parameters: Array,
    forget_bias: float = 0.0,
    cell_clip: float = 0.0,
    use_peephole: bool = False,
) -> list[Array]:
    """Each of the cell's results, for each step. They are zero from `steps` on."""
    count = steps.as_size()
    xp.require((count >= 0) & (count <= x.shape[0]), "there are more steps than inputs")
    shape = xp.same_shape([x.shape[1], h.shape[1]], c.shape, h.shape)

    def step(t: Array, c: Array, h: Array, *histories: Array) -> list[Array]:
        results = lstm_cell(
            x[t],
            c,
            h,
            *parameters,
            forget_bias=forget_bias,
            cell_clip=cell_clip,
            use_peephole=use_peephole,
            gate_order=order,
        )
        results = tuple(xp.with_shape(each, shape) for each in results)
        pairs = zip(histories, results, strict=True)
        written = [xp.update_slice(old, new[None], [t.as_size(), 0, 0]) for old, new in pairs]
        return [results[1], results[-1], *written]

    states = [xp.with_shape(each, shape) for each in (c, h)]
    blanks = [xp.zeros([x.shape[0], *shape], x.dtype)] * 7
    _, _, *histories = xp.for_loop(0, count, step, [*states, *blanks])
    return histories


rule("BlockLSTM")(functools.partial(block_lstm, "icfo", forget_bias=1.0, cell_clip=3.0))
rule("BlockLSTMV2")(functools.partial(block_lstm, "ifco"))
