"""`tf-thread-random-state`: stateful random ops become stateless ones and a counter."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from iree.compiler import ir

from tf2iree.dialects.tf import handles, saved_model
from tf2iree.dialects.tf.expressions import Expr, argsort_descending, check, concat, constant, tf
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.ir import (
    Rewriter,
    apply_patterns,
    pattern,
)
from tf2iree.ir.analysis import effects
from tf2iree.mlir import exports, ops
from tf2iree.mlir.signatures import match_types

_PHILOX = 1
_RESERVED = 256
"""How far TensorFlow moves a counter for each number that it draws."""
_UNIFORM = "StatelessRandomUniformV2"
_SAMPLERS = {
    "tf.RandomUniform": _UNIFORM,
    "tf.RandomUniformInt": "StatelessRandomUniformIntV2",
    "tf.RandomStandardNormal": "StatelessRandomNormalV2",
    "tf.TruncatedNormal": "StatelessTruncatedNormalV2",
}
_GENERATOR_SAMPLERS = {
    "tf.StatefulUniform": _UNIFORM,
    "tf.StatefulUniformInt": "StatelessRandomUniformIntV2",
    "tf.StatefulUniformFullInt": "StatelessRandomUniformFullIntV2",
    "tf.StatefulStandardNormalV2": "StatelessRandomNormalV2",
    "tf.StatefulTruncatedNormal": "StatelessTruncatedNormalV2",
}
_SKIPS = ("tf.RngSkip", "tf.RngReadAndSkip")


@register_pass
@dataclass(frozen=True)
class ThreadRandomState(Pass):
    """Turns stateful random ops into stateless ones, and updates of a variable.

    Each op of an export gets a hidden global tensor that counts what it has drawn, so that each
    call differs. With seeds, uniform and normal draws are those of a freshly loaded model in
    TensorFlow. Without, each load repeats one sequence. The ops of a `tf.random.Generator` use its
    own variable, with the Philox algorithm.
    """

    name = "tf-thread-random-state"
    stage = "simplify"

    def run(self, module: ir.Module) -> None:
        apply_patterns(module, [use_generator])
        symbols, unseeded = set(exports.symbols(module)), np.random.default_rng(0)
        for function, _ in exports.exports(module):
            counters = []
            for op in ops.walk(function, *effects.RANDOM):
                symbols.add(symbol := exports.unused_symbol("random_counter", symbols))
                seeds = [ops.attribute(op, name, 0) for name in ("seed", "seed2")]
                seeds = seeds if any(seeds) else list(unseeded.integers(2**63, size=2))
                with ir.InsertionPoint(op), op.location:
                    counter = saved_model.create_global(module, symbol, np.zeros((), "i8"), ())
                    result = _draw(op, saved_model.add_handle(function, counter), *seeds)
                ops.replace(op, [result.value])
                counters.append(counter)
            if counters:
                saved_model.declare_handles(function, counters)
        match_types(module)


@pattern(*_SKIPS, *_GENERATOR_SAMPLERS)
def use_generator(op: ir.Operation, rewriter: Rewriter) -> None:
    rewriter.replace(op, [each.value for each in _use_generator(op)])


def _draw(op: ir.Operation, handle: ir.Value, seed: int, seed2: int) -> Expr:
    drawn, dtype = handles.read(handle), op.result.type.element_type
    first, *others = map(Expr, op.operands)
    key = constant([seed], np.int64)
    counter = concat(drawn.reshape([1]), constant([seed2], np.int64))
    pair = concat(key, drawn.reshape([1]) + seed2)  # The older stateless ops take two seeds.
    match op.name:
        case "tf.RandomShuffle":
            noise = _sample(_UNIFORM, first.shape[:1], key, counter, [], np.float32)
            result = first.take(argsort_descending(noise))
        case "tf.Multinomial":
            result = tf("StatelessMultinomial", first, *others, pair, dtype=dtype)
        case "tf.ParameterizedTruncatedNormal":
            result = tf("StatelessParameterizedTruncatedNormal", first, pair, *others, dtype=dtype)
        case "tf.RandomGamma" | "tf.RandomPoisson" | "tf.RandomPoissonV2":
            name = "StatelessRandomGammaV2" if "Gamma" in op.name else "StatelessRandomPoisson"
            shape = concat(first.astype(np.int32), others[0].shape)
            result = tf(name, shape, pair, *others, dtype=dtype)
        case _:
            result = _sample(_SAMPLERS[op.name], first, key, counter, others, dtype)
    handles.assign(handle, drawn + tf("Size", result, dtype=np.int64) * _RESERVED)
    return result


def _use_generator(op: ir.Operation) -> list[Expr]:
    """Draws from a `tf.random.Generator`, or skips ahead.

    A generator's state is the low and the high half of its counter, and then its key.
    """
    handle, algorithm, amount, *others = op.operands
    is_philox = tf("Equal", Expr(algorithm).astype(np.int32), constant(_PHILOX), dtype=bool)
    check(is_philox, "only generators with the Philox algorithm are supported")
    state = handles.read(handle, np.int64)
    if op.name in _SKIPS:
        count, results = Expr(amount), [state[:3]][: len(op.results)]
    else:
        name, dtype = _GENERATOR_SAMPLERS[op.name], op.result.type.element_type
        results = [_sample(name, Expr(amount), state[2:3], state[:2], [*map(Expr, others)], dtype)]
        count = results[0].size
    low = state[:1] + count.astype(np.int64) * _RESERVED
    carry = low.view(np.uint64) < state[:1].view(np.uint64)
    handles.assign(handle, concat(low, state[1:2] + carry.astype(np.int64), state[2:]))
    return results


def _sample(
    name: str, shape: Expr, key: Expr, counter: Expr, bounds: list[Expr], dtype: ir.Type | type
) -> Expr:
    state = key.view(np.uint64), counter.view(np.uint64), constant(_PHILOX)
    return tf(name, shape, *state, *bounds, dtype=dtype)
