"""Looks a module up by all that IREE's output depends on, which leaves its kernels' weights out."""

from __future__ import annotations

import functools
import hashlib
import io
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path

import numpy as np
from iree.compiler import ir
from numpy.typing import NDArray

from tf2iree.arrays.at_load import CONTENT_KEY
from tf2iree.backend.cache.store import MOST_BYTES, Store
from tf2iree.backend.cache.templates import WORD, Fingerprint, cut_template, fill_template
from tf2iree.backend.targets.base import NO_EVALUATION, Target
from tf2iree.mlir import aliasing, ops, tensors, types
from tf2iree.mlir.weights import bytes_of, find_weights
from tf2iree.passes.exports.move_weights_to_parameters import PARAMETERS

_OPAQUE_USERS = ("flow.dispatch", "util.optimization_barrier")
_LEAST_BYTES_OF_CODES = 256
_LARGEST_ENTRY = MOST_BYTES // 8


class Entry:
    """The place of one module in the cache."""

    def __init__(
        self, store: Store, key: str, weights: Mapping[Fingerprint, NDArray[np.uint8]]
    ) -> None:
        self._store, self._key = store, key
        self._fingerprints, self._weights = list(weights), list(weights.values())

    def take(self) -> memoryview | None:
        """Gives the artifact, if the cache has its code. After that it keeps no weight alive."""
        weights, self._weights = self._weights, []
        template = self._store.read(self._key)
        return fill_template(template, weights) if template else None

    def keep(self, artifact: bytes) -> None:
        if len(artifact) - sum(each.size for each in self._fingerprints) > _LARGEST_ENTRY:
            return
        if template := cut_template(artifact, self._fingerprints):
            self._store.write(self._key, template)


def find_entry(module: ir.Module, target: Target) -> Entry | None:
    """Gives `None` if the cache is off, or cannot hold such a module."""
    if (store := Store.of_user()) is None or PARAMETERS in module.operation.attributes:
        return None
    flags, outline = target.iree_flags(module), ops.clone_module(module)
    weights = _take_opaque_weights(outline) if NO_EVALUATION in flags else {}
    others = {each.value: each.size for each in find_weights(outline)}
    if sum(others.values()) > _LARGEST_ENTRY:
        return None
    for op in ops.block_ops(outline.body):
        if CONTENT_KEY in op.attributes:
            del op.attributes[CONTENT_KEY]
    outline.operation.write_bytecode(code := io.BytesIO())
    settings = repr([_versions(), target, flags, target.late_passes])
    return Entry(store, hashlib.sha256(settings.encode() + code.getvalue()).hexdigest(), weights)


def _take_opaque_weights(module: ir.Module) -> dict[Fingerprint, NDArray[np.uint8]]:
    """Puts a number in place of each constant whose values IREE cannot have looked at.

    IREE merges equal constants, so those count as one, and all their users must be opaque.
    """
    values: dict[ir.Attribute, Fingerprint] = {}
    weights: dict[Fingerprint, NDArray[np.uint8]] = {}
    holders: dict[Fingerprint, list[ir.Operation]] = {}
    for op, value in _stored_tensors(module):
        if value not in values:
            values[value] = Fingerprint.of(data := bytes_of(value))
            weights[values[value]] = data
        holders.setdefault(values[value], []).append(op)
    opaque = [
        each
        for each in weights
        if all(_is_opaque(op) and _looks_trained(op, each) for op in holders[each])
    ]
    for number, each in enumerate(opaque):
        for op in holders[each]:
            with op.context, op.location:
                op.attributes["value"] = ir.IntegerAttr.get(ir.IndexType.get(), number)
    return {each: weights[each] for each in opaque}


def _stored_tensors(module: ir.Module) -> list[tuple[ir.Operation, ir.Attribute]]:
    """Gives the host's constants and initial values that IREE stores byte for byte."""
    held = [
        (op, op.attributes[key])
        for op in ops.host_ops(module.operation)
        for key in ("value", "initial_value")
        if key in op.attributes
    ]
    return [(op, value) for op, value in held if _is_stored(value)]


def _is_stored(value: ir.Attribute) -> bool:
    if not tensors.is_tensor_attribute(value) or types.dtype_of(value.type) in (None, np.bool):
        return False
    elements = tensors.tensor_value(value)
    is_splat = isinstance(value, ir.DenseElementsAttr) and value.is_splat
    return elements.nbytes >= WORD.itemsize and not is_splat


def _is_opaque(op: ir.Operation) -> bool:
    if op.name != "arith.constant":
        return False
    users = [use.op.name for use in aliasing.uses(op.result)]
    return bool(users) and all(name in _OPAQUE_USERS for name in users)


def _looks_trained(op: ir.Operation, weight: Fingerprint) -> bool:
    """Zeros, and a few sizes or indices, are not trained, and their bytes lie in many places."""
    is_float = isinstance(op.result.type.element_type, ir.FloatType)
    return weight.probe != 0 and (is_float or weight.size >= _LEAST_BYTES_OF_CODES)


@functools.cache
def _versions() -> tuple[str, str]:
    """IREE's release, and a digest of our source, some of which runs inside IREE's job."""
    source = hashlib.sha256()
    for path in sorted(Path(__file__).parents[2].rglob("*.py")):
        source.update(path.read_bytes())
    return version("iree-base-compiler"), source.hexdigest()
