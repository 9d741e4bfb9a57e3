"""The way from TensorFlow's IR to IREE's input, as named pipelines."""

from __future__ import annotations

from dataclasses import dataclass

from tf2iree.framework.base import Pipeline
from tf2iree.framework.registry import register_pass

CODE_FENCES = (
    "fence-uniform-sums",
    "fence-partial-reads",
    "fence-widened-reads",
    "fence-nested-pads",
)
"""They guard against IREE's own generation of code, and each barrier makes the host wait."""

SAFEGUARDS = (
    "copy-shared-buffers",
    "guard-generated-tensors",
    "fence-updates",
    "fence-adjacent-fills",
    "guard-carried-tensors",
    *CODE_FENCES,
    "await-readers",
    "deduplicate-weights",
)
"""What plain `linalg` needs before IREE gets it."""

_CONTROL_FLOW_AND_STATE = (
    "tf-functional-control-flow-to-regions",
    "tf-inline",
    "tf-saved-model-delete-unused-funcs",
    "tf-canonicalize",
    "tf-unwrap-optionals",
    "tf-tensor-arrays-to-lists",
    "tf-inline-static-tables",
    "tf-decompose-mutable-tables",
    "tf-thread-random-state",
    "tf-decompose-variable-ops",
    "tf-thread-variables",
)


@register_pass
@dataclass(frozen=True)
class TfSimplify(Pipeline):
    """Simplifies `tf` IR: calls inlined, dead code gone, and variables threaded as values."""

    name = "tf-simplify"
    steps = (
        "tf-refine-input-shapes",
        "tf-specialize-unknown-ranks",
        *_CONTROL_FLOW_AND_STATE,
        "tf-export-variables",
        "tf-saved-model-optimize-global-tensors",
        "tf-freeze-variables",
        "tf-pack-string-variables",
        "tf-fuse-dilated-convolutions",
        "tf-fuse-integer-hashing",
        "tf-canonicalize",
        "tf-convert-calls",
        "tf-merge-identical-exports",
    )


@register_pass
@dataclass(frozen=True)
class ControlFlowToCfg(Pipeline):
    """Turns `If` and `While` into regions, with every kind of state threaded through as values.

    The name is from 2019, when this made `cf` blocks.
    """

    name = "tf-functional-control-flow-to-cfg"
    steps = _CONTROL_FLOW_AND_STATE


@register_pass
@dataclass(frozen=True)
class TfStandardPipeline(Pipeline):
    """Refines shapes, inlines calls and simplifies, as TensorFlow's pipeline of this name does."""

    name = "tf-standard-pipeline"
    steps = (
        "tf-refine-input-shapes",
        "tf-specialize-unknown-ranks",
        "tf-inline",
        "tf-saved-model-delete-unused-funcs",
        "tf-canonicalize",
    )


@register_pass
@dataclass(frozen=True)
class AdoptExports(Pipeline):
    """Turns `tf_saved_model` conventions into IREE's: globals, SIP signatures and exports."""

    name = "iree-tf-saved-model-adopt-exports"
    steps = ("tf-global-tensors-to-flow-variables", "tf-sip-signatures", "tf-adopt-exports")


@register_pass
@dataclass(frozen=True)
class Optimize(Pipeline):
    """Folds constants into the heavy `nn` ops, and fuses their neighbours into them."""

    name = "optimize"
    steps = (
        "hoist-from-loops",
        "fold-transposes",
        "fold-padding",
        "fold-batch-norm",
        "fold-slices",
        "fold-concatenations",
        "hoist-checks",
    )


@register_pass
@dataclass(frozen=True)
class TfToNn(Pipeline):
    """All that comes before the target matters. Heavy ops are left whole, as `nn` ops."""

    name = "tf-to-nn"
    steps = (
        "tf-simplify",
        "tf-lower-to-linalg",
        "iree-tf-saved-model-adopt-exports",
        "inline-calls",
        "protect-variables",
        "optimize",
    )


@register_pass
@dataclass(frozen=True)
class TfToLinalg(Pipeline):
    """Gives plain `linalg`, which the stock `iree-compile` takes for any target."""

    name = "tf-to-linalg"
    steps = (
        "tf-to-nn",
        "nn-expand-to-linalg",
        *SAFEGUARDS,
        "flatten-control-flow",
    )
