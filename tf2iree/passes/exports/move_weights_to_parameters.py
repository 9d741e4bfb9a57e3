"""`move-weights-to-parameters`: the weights of a very large model bypass IREE's compiler."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass

from iree.compiler import ir

from tf2iree.artifact import manifest
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import exports, global_ops, ops
from tf2iree.mlir.attributes import to_attribute
from tf2iree.mlir.weights import bytes_of, find_weights

PARAMETERS = "tf2iree.parameters"


@register_pass
@dataclass(frozen=True)
class MoveWeightsToParameters(Pass):
    """Turns the weights of a very large model into IREE's parameters.

        %0 = arith.constant dense_resource<weights> : tensor<600000x1024xf32>

    becomes a load of

        util.global private @parameter_0 = #flow.parameter.named<"model"::"parameter_0"> : ...

    The values wait in the module's attribute `tf2iree.parameters`. The back end takes them from
    there into a parameter file, inside the artifact, so IREE's compiler never copies them.
    """

    name = "move-weights-to-parameters"
    stage = "finish"
    min_bytes: int = 2_000_000_000
    """A module with fewer bytes of weights is left alone."""
    by_content: bool = False
    """Names each parameter by a digest of its bytes, so that several modules can share it."""

    def run(self, module: ir.Module) -> None:
        weights = find_weights(module)
        sizes = {each.value: each.size for each in weights}
        if sum(sizes.values()) < self.min_bytes or PARAMETERS in module.operation.attributes:
            return
        prefix = "parameter_"
        while any(symbol.startswith(prefix) for symbol in exports.symbols(module)):
            prefix += "_"
        names = {value: f"{prefix}{index}" for index, value in enumerate(sizes)}
        keys = {value: _digest(value) for value in sizes} if self.by_content else names
        declared = set()
        for op, key, value in weights:
            name, path = names[value], f'"{manifest.PARAMETER_SCOPE}"::"{keys[value]}"'
            parameter = ir.Attribute.parse(f"#flow.parameter.named<{path}> : {value.type}")
            if op.name == global_ops.GLOBAL:
                op.attributes[key] = parameter
                continue
            if name not in declared:
                declared.add(name)
                with ir.InsertionPoint.at_block_begin(module.body):
                    global_ops.declare(name, value.type, parameter)
            with ir.InsertionPoint(op), op.location:
                ops.replace(op, [global_ops.load(name, value.type)])
        values = {name: value for value, name in keys.items()}
        module.operation.attributes[PARAMETERS] = to_attribute(values)


def _digest(value: ir.Attribute) -> str:
    return hashlib.sha256(bytes_of(value).data).hexdigest()[:32]
