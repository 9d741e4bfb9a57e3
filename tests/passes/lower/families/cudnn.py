"""These ops have no CPU kernel, so Keras's layers with the same weights stand in for them."""

import keras
import numpy as np
import tensorflow as tf

from ..table import Random, graph, without_folding

r = Random()
UNITS, INPUTS = 3, 2
X, H, C = r.normal(4, 2, INPUTS), r.normal(4, 2, UNITS), r.normal(4, 2, UNITS)
LAYERS = {"lstm": keras.layers.LSTM, "gru": keras.layers.GRU, "rnn_tanh": keras.layers.SimpleRNN}
GATE_ORDERS = {"lstm": [0, 1, 2, 3], "gru": [1, 0, 2], "rnn_tanh": [0]}
"""Where Keras keeps each of cuDNN's gates."""


class Network:
    def __init__(self, mode, layers=1, directions=1):
        self.mode, self.directions = mode, directions
        self.counts = {"num_layers": layers, "num_units": UNITS, "input_size": INPUTS}
        self.kind = {"rnn_mode": mode, "direction": ["uni", "bi"][directions - 1] + "directional"}
        width = UNITS * len(GATE_ORDERS[mode])
        self.cells = [
            (r.normal(inputs, width), r.normal(UNITS, width), r.normal(2, width))
            for inputs in [INPUTS, *[UNITS * directions] * (layers - 1)]
            for _ in range(directions)
        ]
        self.weights = [w.T for cell in self.cells for each in cell[:2] for w in self.gates(each)]
        self.biases = [b for cell in self.cells for each in cell[2] for b in self.gates(each)]

    def gates(self, x):
        return [x[..., n * UNITS : (n + 1) * UNITS] for n in GATE_ORDERS[self.mode]]

    def packed(self, pack=tf.raw_ops.CudnnRNNCanonicalToParams):
        return pack(weights=self.weights, biases=self.biases, **self.counts, **self.kind)

    def in_keras(self, x, h, c, lengths=None):
        x, finals = tf.transpose(x, [1, 0, 2]), []
        mask = None if lengths is None else tf.sequence_mask(lengths, x.shape[1])
        for first in range(0, len(self.cells), self.directions):
            outputs = []
            for n in range(first, first + self.directions):
                initial = [h[n], c[n]] if self.mode == "lstm" else [h[n]]
                layer = self.layer(n, x.shape, is_backward=n > first)
                y, *states = layer(x, initial_state=initial, mask=mask)
                outputs.append(y[:, ::-1] if n > first else y)
                finals.append(states)
            x = tf.concat(outputs, 2)
        return [tf.transpose(x, [1, 0, 2]), *map(tf.stack, zip(*finals, strict=True))]

    def layer(self, n, shape, is_backward):
        layer = LAYERS[self.mode](
            UNITS,
            return_sequences=True,
            return_state=True,
            go_backwards=is_backward,
            zero_output_for_mask=True,
        )
        layer.build(shape)
        *matrices, biases = self.cells[n]
        layer.set_weights([*matrices, biases if self.mode == "gru" else biases.sum(0)])
        return layer

    def case(self, op_type, *lengths):
        def function(x, h, c, *lengths):
            more = {"sequence_lengths": lengths[0]} if lengths else {}
            results = getattr(tf.raw_ops, op_type)(
                input=x, input_h=h, input_c=c, params=self.packed(), **self.kind, **more
            )
            return list(results[: 3 if self.mode == "lstm" else 2])

        states = H[: len(self.cells)], C[: len(self.cells)]
        case = graph(op_type, function, X, *states, *lengths).like(self.in_keras)
        return case.hiding([0, 1], [1], [1], *[[0]] * len(lengths))


def as_keras_saves_it(network):
    """With the batch first, a scalar for the state that a GRU lacks, and plain packing."""

    def function(x, h):
        flat = [tf.reshape(each, [-1]) for each in (*network.weights, *network.biases)]
        return tf.raw_ops.CudnnRNNV3(
            input=x,
            input_h=h[:, None],
            input_c=0,
            params=tf.concat(flat, 0),
            sequence_lengths=tf.fill(tf.shape(x)[:1], tf.shape(x)[1]),
            time_major=False,
            rnn_mode="gru",
        )[0]

    def reference(x, h):
        return network.layer(0, x.shape, is_backward=False)(x, initial_state=[h])[0]

    return graph("CudnnRNNV3", function, X, H[:, 0]).like(reference).hiding([0, 1], [0])


def packing(op_type, network):
    """Each op of the five, against the plain concatenation."""
    parts = [*network.weights, *network.biases]
    flat, count = np.concatenate([each.ravel() for each in parts]), len(network.weights)
    raw_op, common = getattr(tf.raw_ops, op_type), network.counts | network.kind
    if op_type.endswith("Size"):
        size = {"T": tf.float32, "S": tf.int32}
        case = graph(op_type, lambda x: [x, raw_op(**common, **size)], flat)
        return case.like(lambda x: [x, tf.constant([flat.size])])
    if "ToParams" in op_type:
        return graph(op_type, lambda x: x + network.packed(raw_op), flat).like(lambda x: x + flat)
    names = ["num_params_weights", "num_params_biases"] if "V2" in op_type else ["num_params"]
    counts = dict.fromkeys(names, count)
    case = graph(op_type, lambda x: tf.nest.flatten(raw_op(params=x, **common, **counts)), flat)
    return case.like(lambda _: parts)


CASES = without_folding(
    Network("lstm").case("CudnnRNN"),
    Network("rnn_tanh", layers=2).case("CudnnRNNV2"),
    Network("gru", layers=2, directions=2).case("CudnnRNNV3", [2, 4]),
    as_keras_saves_it(Network("gru")).only("unknown"),
    *(
        packing(f"CudnnRNN{name}", Network("rnn_tanh", layers=2))
        for name in (
            "ParamsSize",
            "CanonicalToParams",
            "CanonicalToParamsV2",
            "ParamsToCanonical",
            "ParamsToCanonicalV2",
        )
    ),
)
