"""Draws a module's functions as a graph, in Graphviz's DOT language."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from iree.compiler import ir

from tf2iree.mlir import ops

_HIDDEN = ("tf.Const", "arith.constant", "tensor.empty")
"""Weights and destinations would crowd out the flow of data."""


def to_dot(module: ir.Module) -> str:
    """Gives a node for each op on tensors, and a box around each function, loop and branch."""
    drawing = _Drawing()
    body = [line for op in ops.functions(module).values() for line in drawing.box(op)]
    return "\n".join(
        ["digraph {", "node [shape=box, style=rounded];", *body, *drawing.edges, "}\n"]
    )


class _Drawing:
    def __init__(self) -> None:
        self.edges: list[str] = []
        self._numbers = itertools.count()
        self._sources: dict[ir.Value, str] = {}

    def box(self, op: ir.Operation) -> Iterator[str]:
        title = f"@{ops.symbol_name(op)}" if op.name == "func.func" else op.name
        for block in ops.blocks(op):
            yield f"subgraph cluster_{next(self._numbers)} {{ label={_quoted(title)};"
            for argument in filter(_is_tensor, block.arguments):
                self._sources[argument] = node = f"n{next(self._numbers)}"
                yield f'{node} [label="argument {argument.arg_number}", shape=ellipse];'
            for inner in ops.block_ops(block):
                yield from self._node(inner)
            yield "}"

    def _node(self, op: ir.Operation) -> Iterator[str]:
        if op.name in _HIDDEN or not any(map(_is_tensor, (*op.operands, *op.results))):
            return
        if op.name.startswith(ops.HOST_REGION_OWNERS):
            yield from self.box(op)
        node, place = f"n{next(self._numbers)}", ops.diagnose(op, "").node
        name = op.attributes["entry_points"][0].value[-1] if op.name == "flow.dispatch" else op.name
        yield f"{node} [label={_quoted(name, place)}];"
        for operand in op.operands:
            if operand in self._sources:
                self.edges.append(f"{self._sources[operand]} -> {node} [label={_type(operand)}];")
        self._sources.update(dict.fromkeys(filter(_is_tensor, op.results), node))


def _is_tensor(value: ir.Value) -> bool:
    return isinstance(value.type, ir.ShapedType)


def _type(value: ir.Value) -> str:
    return _quoted(str(value.type).removeprefix("tensor<").removesuffix(">"))


def _quoted(*lines: str) -> str:
    escaped = (line.replace("\\", "\\\\").replace('"', '\\"') for line in lines if line)
    return '"' + "\\n".join(escaped) + '"'
