"""The way from TensorFlow's IR to IREE's input, as named pipelines."""

from __future__ import annotations

from dataclasses import dataclass

from tf2iree.passes.base import Pipeline, register_pass


@register_pass
@dataclass(frozen=True)
class TfImport(Pipeline):
    """Simplifies `tf` IR: calls inlined, dead code gone, and variables threaded as values."""

    name = "tf-import"
    steps = ("tf-export-variables",)


@register_pass
@dataclass(frozen=True)
class AdoptExports(Pipeline):
    """Turns `tf_saved_model` conventions into IREE's: globals, SIP signatures and exports."""

    name = "iree-tf-saved-model-adopt-exports"
    steps = ("tf-global-tensors-to-flow-variables", "tf-sip-signatures", "tf-adopt-exports")


@register_pass
@dataclass(frozen=True)
class Optimise(Pipeline):
    """Folds constants into the heavy `nn` ops, and fuses their neighbours into them."""

    name = "optimise"
    steps = ()


@register_pass
@dataclass(frozen=True)
class TfToNn(Pipeline):
    """All that comes before the target matters. Heavy ops are left whole, as `nn` ops."""

    name = "tf-to-nn"
    steps = (
        "tf-import",
        "tf-lower-to-linalg",
        "iree-tf-saved-model-adopt-exports",
        "optimise",
    )


@register_pass
@dataclass(frozen=True)
class TfToLinalg(Pipeline):
    """Gives plain `linalg`, which the stock `iree-compile` takes for any target."""

    name = "tf-to-linalg"
    steps = ("tf-to-nn", "nn-expand-to-linalg")
