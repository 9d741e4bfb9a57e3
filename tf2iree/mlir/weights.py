"""The large tensors of a module, which are `dense_resource` blobs."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from iree.compiler import ir
from numpy.typing import NDArray

from tf2iree.mlir import global_ops, ops, tensors, types

_HOLDERS = {"arith.constant": "value", global_ops.GLOBAL: "initial_value"}


class Weight(NamedTuple):
    op: ir.Operation
    """A constant, or a global with an initial value."""
    key: str
    value: ir.Attribute

    @property
    def size(self) -> int:
        dtype = types.dtype_of(self.value.type)
        return math.prod(self.value.type.shape) * (dtype.itemsize if dtype else 0)

    @property
    def is_blob(self) -> bool:
        return not isinstance(self.value, ir.DenseElementsAttr)

    @property
    def is_splat(self) -> bool:
        return not self.is_blob and self.value.is_splat


def find_weights(module: ir.Module) -> list[Weight]:
    """Lists the large tensors of the host's code."""
    return [each for each in held_tensors(module) if each.is_blob and each.size]


def held_tensors(module: ir.Module) -> list[Weight]:
    """Lists the host's constant tensors, of any size. What a kernel holds is part of the kernel."""
    hosts = [op for op in ops.block_ops(module.body) if not op.name.endswith(".executable")]
    holders = [
        op for host in hosts for op in (host, *ops.walk(host, *_HOLDERS)) if op.name in _HOLDERS
    ]
    weights = [
        Weight(op, key, op.attributes[key])
        for op in holders
        if (key := _HOLDERS[op.name]) in op.attributes
    ]
    return [each for each in weights if _is_tensor(each.value)]


def bytes_of(value: ir.Attribute) -> NDArray[np.uint8]:
    return tensors.as_bytes(tensors.tensor_value(value))


def _is_tensor(value: ir.Attribute) -> bool:
    if isinstance(value, ir.DenseElementsAttr):
        return True
    # A plain attribute is rare, so few are printed.
    return type(value) is ir.Attribute and tensors.is_tensor_attribute(value)
