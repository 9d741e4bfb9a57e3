"""`inline` and `canonicalize`: the native passes, made aware of `tf` ops."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.dialects.tf.functions import has_tf_ops
from tf2iree.framework.base import Pass
from tf2iree.framework.native import run_native
from tf2iree.framework.registry import register_pass
from tf2iree.passes.simplify.tf_canonicalize import TfCanonicalize
from tf2iree.passes.simplify.tf_inline import TfInline


@register_pass
@dataclass(frozen=True)
class Inline(Pass):
    """Runs `tf-inline` if the module has `tf` ops, and otherwise the native `inline`."""

    name = "inline"

    def run(self, module: ir.Module) -> None:
        if has_tf_ops(module):
            TfInline().run(module)
        else:
            run_native(self.name, module)


@register_pass
@dataclass(frozen=True)
class Canonicalize(Pass):
    """Runs `tf-canonicalize` if the module has `tf` ops, and then the native `canonicalize`."""

    name = "canonicalize"

    def run(self, module: ir.Module) -> None:
        if has_tf_ops(module):
            TfCanonicalize().run(module)
        run_native(self.name, module)
