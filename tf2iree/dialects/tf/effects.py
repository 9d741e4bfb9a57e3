"""Which ops may be dropped when unused, and which merged when equal.

There are no op definitions here, since passes run without TensorFlow. An op has an effect if it
has no result, takes a resource, or is marked stateful by the reader.
"""

from __future__ import annotations

from collections.abc import Hashable

from iree.compiler import ir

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


def is_understood(name: str) -> bool:
    """Whether this module knows the op's effect without the `STATEFUL` mark."""
    return name in _OBSERVING or name in _ALWAYS or name in FORWARDING


def has_effect(op: ir.Operation) -> bool:
    """Ops of other dialects are assumed to have one, and left to the native passes."""
    name = op.name
    if name in _OBSERVING or name == "tf.Yield":
        return False
    if name in _ALWAYS or not name.startswith("tf.") or STATEFUL in op.attributes:
        return True
    if len(op.regions):
        return any(has_effect(inner) for inner in ops.walk(op) if not len(inner.regions))
    return not len(op.results) or any(types.is_resource(each.type) for each in op.operands)


def is_pure(op: ir.Operation) -> bool:
    """Whether the op's results depend on nothing but its operands and attributes."""
    return op.name not in _OBSERVING and not len(op.regions) and not has_effect(op)


def computation(op: ir.Operation) -> Hashable:
    """Equal for two ops that compute the same from the same operands and regions."""
    attributes = op.attributes
    dtypes = tuple(getattr(type_, "element_type", type_) for type_ in op.results.types)
    return op.name, tuple((name, attributes[name]) for name in attributes), dtypes
