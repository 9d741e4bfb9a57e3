"""`tf-saved-model-delete-unused-funcs`: only what the exports reach stays."""

from __future__ import annotations

from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.dialects.tf import functions
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass


@register_pass
@dataclass(frozen=True)
class DeleteUnusedFuncs(Pass):
    """Erases each function that no export or initializer refers to, directly or through others.

    Unlike the native `symbol-dce`, it takes `tf` ops with regions, and goes by
    `tf_saved_model.exported_names` and not by visibility.
    """

    name = "tf-saved-model-delete-unused-funcs"
    stage = "simplify"

    def run(self, module: ir.Module) -> None:
        functions.erase_unused(module)
