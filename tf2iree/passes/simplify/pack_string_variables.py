"""`tf-pack-string-variables`: a variable of strings is held as one vector of bytes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from iree.compiler import ir

from tf2iree.dialects.tf import functions, handles
from tf2iree.dialects.tf.expressions import Expr, tf
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import exports, ops, tensors, types
from tf2iree.mlir.attributes import shape_attribute, to_attribute
from tf2iree.mlir.signatures import match_types


@register_pass
@dataclass(frozen=True)
class PackStringVariables(Pass):
    """Gives each global tensor of strings the packed form, since IREE holds only numbers.

    Each read is followed by a `tf._UnpackStrings`, and each assign follows a `tf._PackStrings`.
    Run `tf-freeze-variables` first, so that only those that change are left.
    """

    name = "tf-pack-string-variables"
    stage = "simplify"

    def run(self, module: ir.Module) -> None:
        shapes = {}
        for symbol, tensor in exports.global_tensors(module).items():
            type_ = exports.variable_type(tensor)
            if types.is_string(type_) and types.shape_of(type_) is not None:
                shapes[symbol] = shape_attribute(types.shape_of(type_))
                ops.set_attribute(tensor, "value", tensors.packed_value(tensor.attributes["value"]))
                tensor.attributes["type"] = to_attribute(types.packed_strings_type())
        if not shapes:
            return
        for function in functions.defined(module).values():
            for position, symbol in exports.bound_inputs(function).items():
                if symbol in shapes:
                    _pack_uses(ops.body(function).arguments[position], shapes[symbol])
        match_types(module)


def _pack_uses(handle: ir.Value, shape: ir.Attribute) -> None:
    handle.set_type(types.resource_type(types.packed_strings_type()))
    for user in ops.users(handle):
        with ir.InsertionPoint(user), user.location:
            if user.name == handles.READ:
                strings = tf("_UnpackStrings", handles.read(handle), dtype=object, shape=shape)
                ops.replace(user, [strings.value])
            elif user.name == handles.ASSIGN:
                packed = tf("_PackStrings", Expr(user.operands[1]), dtype=np.uint8, shape=shape)
                user.operands[1] = packed.value
