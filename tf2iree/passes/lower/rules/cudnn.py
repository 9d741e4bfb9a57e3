"""Recurrent layers as a GPU saves them: `CudnnRNN`, and the ops that pack its parameters.

The parameters are one vector: all matrices, then all biases. Each layer and direction in turn has
a `[units, inputs]` matrix for each gate, then a `[units, units]` one for each, and a bias for each.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Shape, Size, sizes
from tf2iree.dialects import nn
from tf2iree.mlir.types import DType
from tf2iree.passes.lower.registry import rule
from tf2iree.passes.lower.rules.activations import sigmoid
from tf2iree.passes.lower.rules.recurrent import split_gates

_GATES = {"rnn_relu": 1, "rnn_tanh": 1, "gru": 3, "lstm": 4}


@dataclass(frozen=True)
class _Network:
    mode: str
    directions: int
    layers: int
    units: Size
    inputs: Size

    @classmethod
    def of(
        cls, mode: str, input_mode: str, direction: str, projections: int, *counts: Size
    ) -> _Network:
        layers, units, inputs = counts
        if projections or input_mode != "linear_input":
            xp.refuse("only linear_input without a projection is supported")
        return cls(mode, 2 if direction == "bidirectional" else 1, int(layers), units, inputs)

    def shapes(self, rows: Size, count: int) -> list[Shape]:
        """The parameters in order, with each group of gates as `count` blocks of `rows` rows."""
        widths = [self.inputs, *[self.units * self.directions] * (self.layers - 1)]
        cells = [width for width in widths for _ in range(self.directions)]
        matrices = [(rows, n) for width in cells for n in (width, self.units) for _ in range(count)]
        return [*matrices, *[(rows,)] * len(matrices)]

    def canonical_shapes(self) -> list[Shape]:
        return self.shapes(self.units, _GATES[self.mode])


def _with_network(function: Callable[..., Any]) -> Callable[..., Any]:
    """Adapts a rule to an op whose first operands are the numbers of layers, units and inputs."""

    def lower(
        *operands: Array,
        result_dtype: DType,
        rnn_mode: str = "lstm",
        input_mode: str = "linear_input",
        direction: str = "unidirectional",
        num_proj: int = 0,
    ) -> Any:
        counts = (each.as_size() for each in operands[:3])
        network = _Network.of(rnn_mode, input_mode, direction, num_proj, *counts)
        return function(network, result_dtype, *operands[3:])

    return lower


@rule("CudnnRNNParamsSize")
@_with_network
def parameter_count(network: _Network, dtype: DType) -> Array:
    return xp.from_sizes([sizes.total(map(sizes.product, network.canonical_shapes()))], dtype)


@rule("CudnnRNNCanonicalToParams", "CudnnRNNCanonicalToParamsV2")
@_with_network
def pack(network: _Network, _: DType, *parts: Array) -> Array:
    pairs = zip(parts, network.canonical_shapes(), strict=True)
    return xp.concatenate([part.reshape(sizes.product(shape)) for part, shape in pairs])


@rule("CudnnRNNParamsToCanonical", "CudnnRNNParamsToCanonicalV2")
@_with_network
def unpack(network: _Network, _: DType, parameters: Array) -> list[Array]:
    return list(_cut(parameters, network.canonical_shapes()))


@rule("CudnnRNN", "CudnnRNNV2", "CudnnRNNV3")
def run(
    x: Array,
    h: Array,
    c: Array,
    parameters: Array,
    lengths: Array | None = None,
    *,
    result_dtypes: Sequence[DType],
    rnn_mode: str = "lstm",
    input_mode: str = "linear_input",
    direction: str = "unidirectional",
    dropout: float = 0.0,
    num_proj: int = 0,
    is_training: bool = True,
    time_major: bool = True,
) -> list[Array]:
    initial = [h, xp.with_shape(c, h.shape)] if rnn_mode == "lstm" else [h]
    if not time_major:
        xp.require(sizes.equal(h.shape[1], 1), "several layers or directions need time_major")
        x, *initial = (each.transpose(1, 0, 2) for each in (x, *initial))
    cells, batch, units = initial[0].shape
    layers = int(cells if time_major else 1) // (2 if direction == "bidirectional" else 1)
    network = _Network.of(rnn_mode, input_mode, direction, num_proj, layers, units, x.shape[2])
    if dropout and is_training and layers > 1:
        xp.refuse("dropout between layers is not supported")
    x = xp.with_shape(x, [x.shape[0], batch, x.shape[2]], "each sequence needs a state")
    if lengths is not None:
        lengths = xp.with_shape(lengths, [batch]).reshape(batch, 1)

    parts = list(_cut(parameters, network.shapes(units * _GATES[rnn_mode], 1)))
    matrices, biases = parts[: len(parts) // 2], parts[len(parts) // 2 :]
    finals = []
    for first in range(0, layers * network.directions, network.directions):
        outputs = []
        for n in range(first, first + network.directions):
            cell = _Cell(rnn_mode, *matrices[2 * n : 2 * n + 2], *biases[2 * n : 2 * n + 2])
            output, *states = cell.scan(x, [each[n] for each in initial], lengths, n > first)
            outputs.append(output)
            finals.append(states)
        x = xp.concatenate(outputs, 2)
    results = [x, *(xp.stack(states) for states in zip(*finals, strict=True))]
    results = results if time_major else [each.transpose(1, 0, 2) for each in results]
    no_state = [] if rnn_mode == "lstm" else [xp.zeros([], x.dtype)]
    return [*results, *no_state, *(xp.zeros([0], dtype) for dtype in result_dtypes[3:])]


def _cut(parameters: Array, shapes: Sequence[Shape]) -> Iterator[Array]:
    *starts, total = itertools.accumulate(map(sizes.product, shapes), initial=0)
    parameters = xp.with_shape(parameters, [total], "the parameters do not fit the layers")
    for start, shape in zip(starts, shapes, strict=True):
        yield xp.slice_axis(parameters, 0, start, sizes.product(shape)).reshape(*shape)


@dataclass(frozen=True)
class _Cell:
    mode: str
    input_weights: Array
    state_weights: Array
    input_bias: Array
    state_bias: Array

    def scan(
        self, x: Array, initial: Sequence[Array], lengths: Array | None, is_backward: bool
    ) -> list[Array]:
        """The outputs, then the last states. Past a sequence's end, it holds and gives zeros."""
        count, shape = x.shape[0], initial[0].shape
        projected = nn.einsum("tbi,gi->tbg", x, self.input_weights) + self.input_bias

        def step(n: Array, outputs: Array, *states: Array) -> list[Array]:
            t = count - 1 - n.as_size() if is_backward else n.as_size()
            given = xp.slice_axis(projected, 0, t, 1).reshape(*projected.shape[1:])
            new = self._next(given, *states)
            output = new[0]
            if lengths is not None:
                output = xp.where(lengths > t, output, 0)
                new = [xp.where(lengths > t, a, b) for a, b in zip(new, states, strict=True)]
            return [xp.update_slice(outputs, output[None], [t, 0, 0]), *new]

        return xp.for_loop(0, count, step, [xp.empty([count, *shape], x.dtype), *initial])

    def _next(self, given: Array, h: Array, *c: Array) -> list[Array]:
        recurrent = nn.matmul(h, self.state_weights, transpose_b=True) + self.state_bias
        units = h.shape[1]
        if self.mode == "lstm":
            i, f, new, o = split_gates(given + recurrent, 4, units)
            state = sigmoid(f) * c[0] + sigmoid(i) * xp.tanh(new)
            return [sigmoid(o) * xp.tanh(state), state]
        if self.mode == "gru":
            (r, z, new), (hr, hz, hnew) = (split_gates(y, 3, units) for y in (given, recurrent))
            candidate = xp.tanh(new + sigmoid(r + hr) * hnew)
            return [candidate + sigmoid(z + hz) * (h - candidate)]
        total = given + recurrent
        return [xp.tanh(total) if self.mode == "rnn_tanh" else xp.maximum(total, 0)]
