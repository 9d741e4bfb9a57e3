"""A product or a convolution with constant weights, as the passes for low precision see it."""

from __future__ import annotations

import fnmatch
import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from iree.compiler import ir
from numpy.typing import NDArray

from tf2iree import arrays as xp
from tf2iree.arrays import Array
from tf2iree.dialects.nn.codes import Codes
from tf2iree.dialects.nn.contraction import split_subscripts
from tf2iree.dialects.nn.quantization import dequantize
from tf2iree.dialects.nn.sums import expect_float32
from tf2iree.errors import InvalidValueError
from tf2iree.ir import Declined, Rewriter, expect
from tf2iree.mlir import ops
from tf2iree.support.spelling import did_you_mean

LAYER_OPS = ("nn.contract", "nn.conv", "nn.depthwise")
INPUT_MEANS = "tf2iree.input_means"
"""On a layer: the mean of each channel of its input, as calibration saw it."""
_CODES_IN_A_WORD = 4


@dataclass(frozen=True)
class Layer:
    op: ir.Operation
    weights: Codes
    depth_axes: tuple[int, ...]
    """The axes of the weights that are summed over."""

    @classmethod
    def of(cls, op: ir.Operation) -> Layer:
        expect_float32(op)
        if (weights := Codes.of(op.operands[1])) is None:
            raise Declined("its weights are not constant")
        return cls(op, weights, depth_axes(op))

    @property
    def depth(self) -> int:
        return math.prod(self.weights.shape[axis] for axis in self.depth_axes)

    @property
    def channels(self) -> int:
        """The length of the input's last axis that is summed over."""
        return self.weights.shape[self.depth_axes[-1]] * ops.attribute(self.op, "groups", 1)

    @property
    def range_key(self) -> str:
        """Names what calibration sees. Layers that share their weights share that too."""
        return f"{self.weights.fingerprint}_{self.channels}"

    @property
    def columns(self) -> int:
        return self.weights.values.size // self.depth // ops.attribute(self.op, "groups", 1)

    def expect_whole_words(self) -> None:
        """Declines unless a kernel could take the activations as words of codes."""
        expect(self.op.name != "nn.depthwise", "a depthwise convolution is faster in float32")
        if self.op.name == "nn.contract":
            left, right, output = split_subscripts(ops.attribute(self.op, "subscripts"))
            own = {c for c, size in zip(right, self.weights.shape, strict=True) if size != 1}
            is_dense = not {*left} & own & {*output} and output[-1:] in own
            expect(is_dense and self.depth_axes, "it is no dense layer")
        channels = self.weights.shape[self.depth_axes[-1]]
        expect(channels % _CODES_IN_A_WORD == 0, "its channels do not fill words of codes")

    def channel_axes(self) -> list[int]:
        """The axes of the input, with those that are summed over last, as the weights have them."""
        if self.op.name != "nn.contract":
            return list(range(self.op.operands[0].type.rank))
        left, right, output = split_subscripts(ops.attribute(self.op, "subscripts"))
        order = [*(c for c in left if c in output), *(c for c in right if c not in output)]
        return list(map(left.index, order))

    def input(self, rewriter: Rewriter) -> Array:
        """Gives the input, with its axes in the order of `channel_axes`."""
        return xp.transpose(rewriter.array(self.op.operands[0]), self.channel_axes())

    def set_input(self, x: Array) -> None:
        """Takes an input whose axes are in the order of `channel_axes`."""
        if self.op.name == "nn.contract":
            left, right, output = split_subscripts(ops.attribute(self.op, "subscripts"))
            order = "".join(left[axis] for axis in self.channel_axes())
            ops.set_attribute(self.op, "subscripts", f"{order},{right}->{output}")
        self.op.operands[0] = xp.to_value(x)

    def over_weights(self, by_channel: NDArray[Any]) -> NDArray[Any]:
        """Shapes a number for each channel of the input so that it broadcasts over the weights."""
        if (groups := ops.attribute(self.op, "groups", 1)) > 1:
            return np.repeat(by_channel.reshape(groups, -1).T, self.columns, 1)
        return by_channel.reshape(-1, *[1] * (len(self.weights.shape) - 1 - self.depth_axes[-1]))


def depth_axes(op: ir.Operation) -> tuple[int, ...]:
    if op.name != "nn.contract":
        return tuple(range(op.operands[1].type.rank - 1))
    _, right, output = split_subscripts(ops.attribute(op, "subscripts"))
    return tuple(axis for axis, letter in enumerate(right) if letter not in output)


def emit_weights(codes: Codes, shape: Iterable[int], user: ir.Operation) -> ir.Value:
    """Emits weights among the constants at the top of a function, so that no loop holds them."""
    while user.parent.name != "func.func":
        user = user.parent
    first = next(
        op for op in ops.block_ops(user.block) if op.name != "arith.constant" or op == user
    )
    with xp.building(ir.InsertionPoint(first)):
        return xp.to_value(dequantize(codes).reshape(*shape))


def node_of(op: ir.Operation) -> str:
    return ops.diagnose(op, "").node


def is_named(node: str, patterns: Collection[str]) -> bool:
    """Whether a pattern matches some of the scopes in a node's name.

    Keras 3 ends the scope of each layer with a number of its own.
    """
    path = f"/{node}/"
    forms = ("*/{}/*", "*/{}_[0-9]/*")
    return any(fnmatch.fnmatchcase(path, form.format(p)) for p in patterns for form in forms)


def check_names(patterns: Collection[str], nodes: Collection[str]) -> None:
    for each in patterns:
        if not any(is_named(node, [each]) for node in nodes):
            scopes = {scope for node in nodes for scope in node.split("/")}
            hint = did_you_mean(each, scopes) or "; `tf2iree bench --profile` shows their names"
            raise InvalidValueError(f"no layer with constant weights is named '{each}'{hint}")
