"""Which ops may be dropped when unused, and which merged when equal.

A `tf` op has an effect if it has no result, takes a resource, or is marked stateful by the reader.
An op of a dialect that is not listed here is assumed to have one.
"""

from __future__ import annotations

from collections.abc import Hashable

from iree.compiler import ir

from tf2iree.ir import definitions
from tf2iree.mlir import ops, types

STATEFUL = "tf2iree.stateful"


def _named(names: str) -> frozenset[str]:
    return frozenset(f"tf.{name}" for name in names.split())


RANDOM = _named(
    "RandomUniform RandomUniformInt RandomStandardNormal TruncatedNormal RandomShuffle "
    "Multinomial RandomGamma RandomPoisson RandomPoissonV2 ParameterizedTruncatedNormal"
)
FORWARDING = _named(
    "Identity IdentityN StopGradient PreventGradient Snapshot DeepCopy GuaranteeConst Copy "
    "CopyHost PlaceholderWithDefault Print DebugIdentity DebugIdentityV2 DebugIdentityV3 "
    "DebugGradientIdentity XlaSharding XlaOptimizationBarrier"
)
"""Their results are their first operands."""
CALLS = _named("PartitionedCall StatefulPartitionedCall LegacyCall BatchFunction")
FUNCTIONAL_CONTROL_FLOW = _named("If StatelessIf Case StatelessCase While StatelessWhile")

_OBSERVING = RANDOM | _named(
    "ReadVariableOp ResourceGather ResourceGatherNd VariableShape VarIsInitializedOp VarHandleOp "
    "HashTable HashTableV2 LookupTableFind LookupTableFindV2 LookupTableSize LookupTableSizeV2"
)
"""They change nothing that another op sees, but two equal ones may give different results."""
_ALWAYS = (CALLS | FUNCTIONAL_CONTROL_FLOW) | _named(
    "CheckNumerics CheckNumericsV2 PyFunc EagerPyFunc"
)
_PURE = (
    "arith.",
    "complex.",
    "linalg.",
    "math.",
    "tensor.",
    "flow.dispatch",
    "flow.tensor.tie_shape",
)
_AS_THEIR_CONTENTS = ("scf.for", "scf.if")
"""An `scf.while` is not among these, since it may never end."""


def is_understood(name: str) -> bool:
    """Whether this module knows the op's effect without the `STATEFUL` mark."""
    return name in _OBSERVING or name in _ALWAYS or name in FORWARDING


def has_effect(op: ir.Operation) -> bool:
    """Whether the op must stay even if nothing uses its results."""
    name = op.name
    if name in _AS_THEIR_CONTENTS:
        inner = (each for block in ops.blocks(op) for each in ops.block_ops(block)[:-1])
        return any(map(has_effect, inner))
    if not name.startswith("tf."):
        return not (name.startswith(_PURE) or definitions.is_defined(name))
    if name in _OBSERVING or name == "tf.Yield":
        return False
    if name in _ALWAYS or STATEFUL in op.attributes:
        return True
    if len(op.regions):
        return any(has_effect(inner) for inner in ops.walk(op) if not len(inner.regions))
    return not len(op.results) or any(types.is_resource(each.type) for each in op.operands)


def is_pure(op: ir.Operation) -> bool:
    """Whether the op's results depend on nothing but its inputs, so that it may move or merge."""
    may_observe = op.name in _OBSERVING or (op.name.startswith("tf.") and len(op.regions) > 0)
    return not may_observe and not has_effect(op)


def computation(op: ir.Operation) -> Hashable:
    """Equal for two ops that compute the same from the same operands and regions."""
    attributes = op.attributes
    dtypes = tuple(getattr(type_, "element_type", type_) for type_ in op.results.types)
    return op.name, tuple((name, attributes[name]) for name in attributes), dtypes
