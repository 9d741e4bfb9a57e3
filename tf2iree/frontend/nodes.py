"""Writes one node as a `tf` op. TF1's reference variables become resource variables here."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from iree.compiler import ir

from tf2iree.artifact.description import TensorType
from tf2iree.dialects.tf import handles
from tf2iree.errors import InvalidValueError
from tf2iree.frontend import protos
from tf2iree.frontend.graph import PLACEHOLDERS, Definitions, Node
from tf2iree.ir.analysis import effects

_RESOURCE_FORMS = {
    "Assign": "AssignVariableOp",
    "AssignAdd": "AssignAddVariableOp",
    "AssignSub": "AssignSubVariableOp",
    "IsVariableInitialized": "VarIsInitializedOp",
}
_CONTROL_FLOW = ("If", "Case", "While")


@dataclass(frozen=True)
class Reference:
    """A TF1 reference to a variable, which each consumer reads when it runs."""

    handle: ir.Value


Result: TypeAlias = ir.Value | Reference


def read(result: Result) -> ir.Value:
    return handles.read(result.handle).value if isinstance(result, Reference) else result


class NodeWriter:
    """Writes nodes as ops.

    All the functions of a module share one, so that equal attributes are converted once.
    """

    def __init__(self, definitions: Definitions, locate: Callable[[str], ir.Location]) -> None:
        self.called: list[str] = []
        """The functions that the ops written so far refer to."""
        self._definitions = definitions
        self._locate = locate
        self._attributes: dict[bytes, tuple[ir.Attribute, list[str]]] = {}
        self._types: dict[tuple[int, bytes | None], ir.Type] = {}

    def location(self, node: Node) -> ir.Location:
        return self._locate(node.name)

    def attribute(self, value: Any) -> ir.Attribute:
        key = value.SerializeToString()
        if key not in self._attributes:
            self._attributes[key] = protos.attribute(value), protos.function_names(value)
        attribute, functions = self._attributes[key]
        self.called += functions
        return attribute

    def result_types(self, node: Node) -> list[ir.Type]:
        dtypes = node.output_dtypes()
        if node.op == "Const":
            return [self._type(dtypes[0], node.attributes["value"].tensor.tensor_shape)]
        shapes = protos.output_shapes(node.proto.attr)
        if len(shapes) != len(dtypes):
            shapes = [None] * len(dtypes)
        return [self._type(dtype, shape) for dtype, shape in zip(dtypes, shapes, strict=True)]

    def write(self, node: Node, inputs: Sequence[Result]) -> Sequence[Result]:
        if node.op in PLACEHOLDERS:
            raise InvalidValueError(f"it needs the placeholder '{node.name}', and does not feed it")
        takes_reference = [
            each.is_ref for each in node.definition.input_arg for _ in node.dtypes(each)
        ]
        if len(takes_reference) != len(inputs):
            raise InvalidValueError(
                f"the graph is corrupt: node '{node.name}' has {len(inputs)} inputs, "
                f"and {node.op} takes {len(takes_reference)}"
            )
        with self.location(node):
            if not any(isinstance(each, Reference) for each in inputs):
                return self._create(node.op, node, inputs, self.result_types(node))
            if _is_alias(node):
                return inputs
            operands = [
                each.handle if wanted and isinstance(each, Reference) else read(each)
                for each, wanted in zip(inputs, takes_reference, strict=True)
            ]
            if not any(takes_reference):
                return self._create(node.op, node, operands, self.result_types(node))
            name = _RESOURCE_FORMS.get(node.op, f"Resource{node.op}")
            if node.definition.output_arg and node.definition.output_arg[0].is_ref:
                self._create(name, node, operands, [])
                return inputs[:1]
            return self._create(name, node, operands, self.result_types(node))

    def _create(
        self, name: str, node: Node, operands: Sequence[Result], results: list[ir.Type]
    ) -> list[ir.Value]:
        attributes = {key: self.attribute(value) for key, value in node.attributes.items()}
        if name in self._definitions.functions:
            self.called.append(name)
            name, attributes = "LegacyCall", {"f": ir.FlatSymbolRefAttr.get(name)}
        elif name.removeprefix("Stateless") in _CONTROL_FLOW:
            attributes["is_stateless"] = ir.BoolAttr.get(name.startswith("Stateless"))
            name = name.removeprefix("Stateless")
        elif node.definition.is_stateful and results and not effects.is_understood(f"tf.{name}"):
            attributes[effects.STATEFUL] = ir.UnitAttr.get()
        return list(ir.Operation.create(f"tf.{name}", results, list(operands), attributes).results)

    def _type(self, dtype: int, shape: Any) -> ir.Type:
        key = dtype, None if shape is None else shape.SerializeToString()
        if key not in self._types:
            sizes = None if shape is None else protos.shape(shape)
            self._types[key] = protos.tensor_type(TensorType(protos.dtype_name(dtype), sizes))
        return self._types[key]


def _is_alias(node: Node) -> bool:
    """A variable's `read` node shares its memory, so its consumers see later updates."""
    is_snapshot = node.op == "Identity" and node.name.endswith("/read") and not node.controls
    return is_snapshot or node.op == "RefIdentity"
