"""`vulkan-declare-version`: a shader's header names the SPIR-V whose forms it uses."""

from __future__ import annotations

import re
from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import ops


@register_pass
@dataclass(frozen=True)
class DeclareVersion(Pass):
    """Raises the version in each shader's header to SPIR-V 1.5, which Vulkan 1.2 and later take.

    IREE lists buffers among an entry point's variables, as 1.4 began to, but deduces the version
    from the ops alone. Such a shader is invalid. The pass runs after IREE's `executable-targets`
    phase.
    """

    name = "vulkan-declare-version"

    def run(self, module: ir.Module) -> None:
        for shader in ops.walk(module.operation, "spirv.module"):
            raised = re.sub(r"<v1\.[0-4],", "<v1.5,", str(shader.attributes["vce_triple"]))
            shader.attributes["vce_triple"] = ir.Attribute.parse(raised)
