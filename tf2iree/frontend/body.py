"""Writes the nodes of a graph as `tf` ops, in order, with TF1's control flow as regions."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from iree.compiler import ir

from tf2iree.dialects.tf import regions
from tf2iree.errors import InvalidValueError
from tf2iree.frontend.dataflow import Conditional, Loop, Structure, kind, merge_input, unstructured
from tf2iree.frontend.graph import Graph, Node, Output
from tf2iree.frontend.nodes import NodeWriter, Reference, Result, read
from tf2iree.frontend.ordering import ordered
from tf2iree.mlir import ops, types

Part = Node | Loop | Conditional

_UPDATES = ("Assign", "Apply", "Scatter", "SparseApply", "StridedSliceAssign")


def write_body(
    graph: Graph,
    arguments: Sequence[ir.Value],
    results: Sequence[Output],
    targets: Sequence[Node],
    writer: NodeWriter,
    handles: Mapping[Node, ir.Value],
) -> list[ir.Value]:
    """Writes what `results` and `targets` need. `handles` has the nodes that are variables."""
    body = _Body(graph, writer)
    for argument, value in zip(graph.arguments, arguments, strict=True):
        body.written[argument.node] = [value]
    for node, handle in handles.items():
        body.written[node] = [handle if node.op == "VarHandleOp" else Reference(handle)]
    return body.write_all(results, targets)


class _Body:
    def __init__(self, graph: Graph, writer: NodeWriter) -> None:
        nodes = graph.nodes()
        self.written: ChainMap[Part, Sequence[Result]] = ChainMap()
        self._writer = writer
        self._structure = Structure(nodes)
        self._positions = {node: position for position, node in enumerate(nodes)}
        self._ever_written: set[Node] = set()

    def write_all(self, results: Sequence[Output], targets: Sequence[Node]) -> list[ir.Value]:
        """Writes the nodes that the targets need.

        A target within a branch or a loop runs as part of that, or cannot be written.
        """
        is_nested = self._structure.is_nested
        values = self._write(results, [node for node in targets if not is_nested(node)])
        for node in filter(is_nested, targets):
            if node not in self._ever_written:
                raise unstructured(node)
        return values

    def _write(self, results: Sequence[Output], targets: Iterable[Node] = ()) -> list[ir.Value]:
        roots = self._unwritten([*(each.node for each in results), *targets])
        for part in ordered(roots, self._needs, self._priority):
            if isinstance(part, Node):
                self.written[part] = self._write_node(part)
                self._ever_written.add(part)
                continue
            with self._writer.location(part.merges[0]):
                if isinstance(part, Loop):
                    self._write_loop(part)
                else:
                    self._write_branches(part)
        return [read(self._result(each)) for each in results]

    def _unwritten(self, nodes: Iterable[Node]) -> list[Part]:
        owners = self._structure.owners
        return [owners.get(node, node) for node in nodes if node not in self.written]

    def _needs(self, part: Part) -> list[Part]:
        if isinstance(part, Loop):
            return self._unwritten(part.enters)
        return self._unwritten(part.predecessors() if isinstance(part, Node) else part.needs)

    def _priority(self, part: Part) -> tuple[bool, int]:
        """Where a TF1 graph leaves a read and an update unordered, the read goes first."""
        node = part if isinstance(part, Node) else part.merges[0]
        return node.op.removeprefix("Resource").startswith(_UPDATES), self._positions[node]

    def _result(self, output: Output) -> Result:
        results = self.written[output.node]
        if not 0 <= output.position < len(results):
            raise InvalidValueError(f"node '{output.node.name}' has no output {output.position}")
        return results[output.position]

    def _write_node(self, node: Node) -> Sequence[Result]:
        inputs = [self._result(each) for each in node.inputs]
        match kind(node):
            case "Enter" | "LoopCond" | "NextIteration":
                return inputs
            case "Switch" if self._structure.owners:
                return inputs[:1] * len(node.output_dtypes())
        return self._writer.write(node, inputs)

    def _write_branches(self, conditional: Conditional) -> None:
        predicate = read(self._result(conditional.predicate))
        is_case = predicate.type.element_type != types.element_type(bool)
        values = range(len(conditional.merges[0].inputs)) if is_case else (1, 0)
        op = ops.create(
            "tf.CaseRegion" if is_case else "tf.IfRegion",
            [predicate],
            [self._writer.result_types(merge)[0] for merge in conditional.merges],
            regions=len(values),
        )
        for region, value in zip(op.regions, values, strict=True):
            taken = (conditional.predicate, value)
            branches = [self._structure.branch(merge, taken) for merge in conditional.merges]
            targets = [target for _, targets in branches for target in targets]
            with self._inside(region):
                ops.create("tf.Yield", self._write([result for result, _ in branches], targets))
        for merge, result in zip(conditional.merges, op.results, strict=True):
            self.written[merge] = [result]

    def _write_loop(self, loop: Loop) -> None:
        enters = [merge_input(merge, "Enter") for merge in loop.merges]
        nexts = [merge_input(merge, "NextIteration") for merge in loop.merges]
        yielded = [loop.switches[0].inputs[1]], [Output(node) for node in nexts if node]
        initial = [read(self.written[enter][0]) for enter in enters if enter]
        carried = [types.tensor_type(None, value.type.element_type) for value in initial]
        op = ops.create("tf.WhileRegion", initial, carried, regions=2)
        for region, results in zip(op.regions, yielded, strict=True):
            with self._inside(region, carried) as arguments:
                for merge, argument in zip(loop.merges, arguments, strict=True):
                    self.written[merge] = [argument]
                for switch in loop.switches:
                    self.written[switch] = [self._result(switch.inputs[0])] * 2
                ops.create("tf.Yield", self._write(results))
        final = dict(zip(loop.merges, op.results, strict=True))
        for exit_ in loop.exits:
            self.written[exit_] = [final[exit_.inputs[0].node.inputs[0].node]]

    @contextmanager
    def _inside(
        self, region: ir.Region, argument_types: Sequence[ir.Type] = ()
    ) -> Iterator[list[ir.Value]]:
        if len(self.written.maps) > regions.MAX_DEPTH:
            raise InvalidValueError(f"control flow is nested more than {regions.MAX_DEPTH} deep")
        self.written = self.written.new_child()
        with regions.new_block(region, argument_types) as arguments:
            yield arguments
        self.written = self.written.parents
