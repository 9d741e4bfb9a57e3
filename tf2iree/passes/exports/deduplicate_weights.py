"""`deduplicate-weights`: equal weights are stored once."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from iree.compiler import ir

from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import ops
from tf2iree.mlir.weights import bytes_of, find_weights

_SAMPLES = 251
_CHUNK = 2**24


@register_pass
@dataclass(frozen=True)
class DeduplicateWeights(Pass):
    """Makes constants of equal type and bytes share one blob, and erases those that nothing uses.

    Exports that share variables fold and pack them each for itself. MLIR tells blobs apart by
    name, so the artifact would hold a copy for each.
    """

    name = "deduplicate-weights"
    stage = "finish"

    def run(self, module: ir.Module) -> None:
        alike: dict[tuple[ir.Type, bytes], list[ir.Attribute]] = defaultdict(list)
        for op, key, value in find_weights(module):
            if op.results and not ops.is_used(op.result):
                op.erase()
                continue
            data = bytes_of(value)
            known = alike[value.type, data[:: len(data) // _SAMPLES | 1].tobytes()]
            if equal := [each for each in known if _have_equal_bytes(each, value)]:
                op.attributes[key] = equal[0]
            else:
                known.append(value)


def _have_equal_bytes(first: ir.Attribute, second: ir.Attribute) -> bool:
    a, b = bytes_of(first), bytes_of(second)
    chunks = (slice(start, start + _CHUNK) for start in range(0, len(a), _CHUNK))
    return a.ctypes.data == b.ctypes.data or all(np.array_equal(a[at], b[at]) for at in chunks)
