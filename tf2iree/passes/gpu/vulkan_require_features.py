"""`vulkan-require-features`: a module refuses a device that lacks what its shaders use."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from iree.compiler import ir

from tf2iree.artifact import manifest
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import exports, ops, tensors

_SPIRV_MAGIC = 0x07230203
_HEADER_WORDS = 5
_OP_CAPABILITY = 0x00020011

_FEATURES = {
    9: ("shaderFloat16", "shader_float16", "float16"),
    10: ("shaderFloat64", "shader_float64", "float64"),
    11: ("shaderInt64", "shader_int64", "int64"),
    22: ("shaderInt16", "shader_int16", "16-bit values"),
    39: ("shaderInt8", "shader_int8", "bool and 8-bit values"),
    4433: ("storageBuffer16BitAccess", "storage_buffer_16bit_access", "16-bit tensors"),
    4448: ("storageBuffer8BitAccess", "storage_buffer_8bit_access", "bool and 8-bit tensors"),
    6019: ("shaderIntegerDotProduct", "shader_integer_dot_product", "products of integers"),
    6022: ("cooperativeMatrix", "cooperative_matrix_khr", "matrix products on its architecture"),
}
"""By SPIR-V capability: Vulkan's name, the key of IREE's query, and what users know it for."""

_CHECK = """
util.initializer {{
  %first = arith.constant 0 : index
  %fine = arith.constant 0 : i32
  %unavailable = arith.constant 14 : i32
  %device = hal.devices.get %first : !hal.device
  %is_vulkan, %has = hal.device.query<%device : !hal.device>
      key("vulkan.feature" :: "{key}") : i1, i1 = true
  %status = arith.select %has, %fine, %unavailable : i32
  util.status.check_ok %status, "the device lacks {feature}, which the model needs for {purpose}"
  util.return
}}
"""


@register_pass
@dataclass(frozen=True)
class RequireFeatures(Pass):
    """Makes the module check, as it loads, for each optional Vulkan feature that its shaders use.

    A driver that is given such a shader anyway may crash, or give wrong answers. The features are
    read from the finished SPIR-V, after IREE's `hal` phase, and are added to the target's record.
    """

    name = "vulkan-require-features"

    def run(self, module: ir.Module) -> None:
        binaries = ops.walk(module.operation, "hal.executable.binary")
        used = {capability for binary in binaries for capability in _capabilities(binary)}
        needed = [row for capability, row in _FEATURES.items() if capability in used]
        checks = (_CHECK.format(feature=name, key=key, purpose=why) for name, key, why in needed)
        ops.prepend(module, "".join(checks))

        features = tuple(name for name, _, _ in needed)
        for function in ops.block_ops(module.body):
            if record := ops.attribute(function, exports.REFLECTION, {}).get(manifest.TARGET_KEY):
                target = replace(manifest.read_target(record), features=features)
                exports.reflect(function, {manifest.TARGET_KEY: manifest.write_target(target)})


def _capabilities(binary: ir.Operation) -> Iterator[int]:
    """Each SPIR-V module in the binary declares its capabilities first."""
    data = tensors.tensor_value(binary.attributes["data"]).tobytes()
    words = np.frombuffer(data, "<u4", len(data) // 4)
    for start in np.flatnonzero(words == _SPIRV_MAGIC):
        position = start + _HEADER_WORDS
        while position + 1 < len(words) and words[position] == _OP_CAPABILITY:
            yield int(words[position + 1])
            position += 2
