"""Looks a module up by all that IREE's output depends on, which leaves its weights out."""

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
from tf2iree.mlir import aliasing, ops, types
from tf2iree.mlir.weights import Weight, bytes_of, held_tensors
from tf2iree.passes.exports.move_weights_to_parameters import PARAMETERS

_OPAQUE_USERS = ("flow.dispatch", "util.optimization_barrier")
_LARGEST_IN_A_KERNEL = 256
_LEAST_BYTES_OF_CODES = 256
_LARGEST_ENTRY = MOST_BYTES // 8


class Entry:
    """The place of one module in the cache."""

    def __init__(
        self,
        store: Store,
        key: str,
        weights: Mapping[Fingerprint, NDArray[np.uint8]],
        largest_kept: int,
    ) -> None:
        self._store, self._key, self._largest_kept = store, key, largest_kept
        self._fingerprints, self._weights = list(weights), list(weights.values())

    def take(self) -> memoryview | None:
        """Gives the artifact, if the cache has its code. After that it keeps no weight alive."""
        weights, self._weights = self._weights, []
        template = self._store.read(self._key)
        return fill_template(template, weights) if template else None

    def keep(self, artifact: bytes) -> None:
        if len(artifact) - sum(each.size for each in self._fingerprints) > _LARGEST_ENTRY:
            return
        if template := cut_template(artifact, self._fingerprints, self._largest_kept):
            self._store.write(self._key, template)


def find_entry(module: ir.Module, target: Target) -> Entry | None:
    """Gives `None` if the cache is off, or cannot hold such a module."""
    if (store := Store.of_user()) is None or PARAMETERS in module.operation.attributes:
        return None
    flags, outline = target.iree_flags(module), ops.clone_module(module)
    weights = _take_opaque_weights(outline) if NO_EVALUATION in flags else {}
    kept = {each.value: each.size for each in held_tensors(outline) if not each.is_splat}
    if sum(kept.values()) > _LARGEST_ENTRY:
        return None
    for op in ops.block_ops(outline.body):
        if CONTENT_KEY in op.attributes:
            del op.attributes[CONTENT_KEY]
    outline.operation.write_bytecode(code := io.BytesIO())
    settings = repr([_versions(), target, flags, target.late_passes])
    key = hashlib.sha256(settings.encode() + code.getvalue()).hexdigest()
    return Entry(store, key, weights, max(kept.values(), default=0))


def _take_opaque_weights(module: ir.Module) -> dict[Fingerprint, NDArray[np.uint8]]:
    """Puts a number in place of each constant whose values IREE cannot have looked at.

    IREE merges equal constants, so those count as one, and all their users must be opaque.
    """
    values: dict[ir.Attribute, Fingerprint] = {}
    weights: dict[Fingerprint, NDArray[np.uint8]] = {}
    holders: dict[Fingerprint, list[Weight]] = {}
    for holder in filter(_is_stored, held_tensors(module)):
        if holder.value not in values:
            values[holder.value] = Fingerprint.of(data := bytes_of(holder.value))
            weights[values[holder.value]] = data
        holders.setdefault(values[holder.value], []).append(holder)
    opaque = [
        each
        for each in weights
        if all(_is_opaque(holder) and _looks_trained(holder, each) for holder in holders[each])
    ]
    for number, each in enumerate(opaque):
        for op, key, _ in holders[each]:
            with op.context, op.location:
                op.attributes[key] = ir.IntegerAttr.get(ir.IndexType.get(), number)
    return {each: weights[each] for each in opaque}


def _is_stored(weight: Weight) -> bool:
    """Whether IREE stores it byte for byte."""
    is_bool = types.dtype_of(weight.value.type) == np.bool
    return weight.size >= WORD.itemsize and not weight.is_splat and not is_bool


def _is_opaque(weight: Weight) -> bool:
    """None of IREE's folders reads a blob, but a small one may be moved into a kernel."""
    if weight.is_blob and weight.size > _LARGEST_IN_A_KERNEL:
        return True
    users = [use.op.name for result in weight.op.results for use in aliasing.uses(result)]
    return bool(users) and all(name in _OPAQUE_USERS for name in users)


def _looks_trained(weight: Weight, fingerprint: Fingerprint) -> bool:
    """Zeros, and a few sizes or indices, are not trained, and their bytes lie in many places."""
    is_float = isinstance(weight.value.type.element_type, ir.FloatType)
    return fingerprint.probe != 0 and (is_float or weight.size >= _LEAST_BYTES_OF_CODES)


@functools.cache
def _versions() -> tuple[str, str]:
    """IREE's release, and a digest of our source, some of which runs inside IREE's job."""
    source = hashlib.sha256()
    for path in sorted(Path(__file__).parents[2].rglob("*.py")):
        source.update(path.read_bytes())
    return version("iree-base-compiler"), source.hexdigest()
