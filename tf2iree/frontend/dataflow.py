"""Finds the loops and conditionals in a TF1 graph of `Switch` and `Merge` nodes.

A loop variable goes `Enter -> Merge -> Switch`, and from there to its `Exit`, or through the body
and a `NextIteration` back to the `Merge`. Any other `Switch` starts branches that a `Merge` ends.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from tf2iree.errors import InvalidValueError
from tf2iree.frontend.graph import Node, Output
from tf2iree.frontend.ordering import ordered

Guards = frozenset[tuple[Output, int]]
"""When a node runs: the value that each of some predicates must have."""

_FREE_TO_REPEAT = ("Const", "Identity", "NoOp")


def kind(node: Node) -> str:
    """The op's name, the same for its forms on references and with many branches."""
    return "Switch" if node.op == "_SwitchN" else node.op.removeprefix("Ref")


@dataclass(eq=False)
class Loop:
    enters: list[Node] = field(default_factory=list)
    merges: list[Node] = field(default_factory=list)
    """One for each variable."""
    switches: list[Node] = field(default_factory=list)
    exits: list[Node] = field(default_factory=list)


@dataclass(eq=False)
class Conditional:
    predicate: Output
    merges: list[Node] = field(default_factory=list)
    """One for each result."""
    needs: list[Node] = field(default_factory=list)
    """What its branches take from outside."""


def merge_input(merge: Node, wanted: str) -> Node | None:
    return next((each.node for each in merge.inputs if kind(each.node) == wanted), None)


class Structure:
    """Which loop or conditional gives the value of each `Exit` and `Merge`."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self.owners: dict[Node, Loop | Conditional] = {}
        self._guards: dict[Node, Guards] = defaultdict(frozenset)
        self._loop_depths: dict[Node, int] = defaultdict(int)
        if not any(kind(node) == "Merge" for node in nodes):
            return
        self._find_loops(nodes)
        merges = []
        for node in ordered(nodes, _forward_predecessors, lambda node: node.name):
            depth = max((self._loop_depths[each] for each in node.predecessors()), default=0)
            self._loop_depths[node] = depth + (kind(node) == "Enter") - (kind(node) == "Exit")
            if kind(node) == "Merge" and not merge_input(node, "NextIteration"):
                self._guards[node] = frozenset.intersection(*map(self.guards, node.inputs))
                merges.append(node)
            else:
                inputs = [self.guards(each) for each in node.inputs]
                controls = [self._guards[each] for each in node.controls]
                self._guards[node] = frozenset().union(*inputs, *controls)
        self._find_conditionals(merges)

    def is_nested(self, node: Node) -> bool:
        """Whether it is part of a branch or a loop, and so need not run exactly once."""
        return bool(self._guards[node] or self._loop_depths[node])

    def guards(self, output: Output) -> Guards:
        node = output.node
        if kind(node) == "Switch" and node.inputs[1].node.op != "LoopCond":
            return self._guards[node] | {(origin(node.inputs[1]), output.position)}
        return self._guards[node]

    def branch(self, merge: Node, taken: tuple[Output, int]) -> tuple[Output, list[Node]]:
        """What a `Merge` gives when a predicate has a value, and what else runs for it then."""
        values = [each for each in merge.inputs if taken in self.guards(each)]
        if len(values) != 1:
            raise unstructured(merge)
        return values[0], [each for each in merge.controls if taken in self._guards[each]]

    def _find_loops(self, nodes: Sequence[Node]) -> None:
        frames: dict[bytes, Loop] = defaultdict(Loop)

        def loop_of(merge: Node) -> Loop:
            if not (enter := merge_input(merge, "Enter")):
                raise unstructured(merge)
            return frames[enter.attributes["frame_name"].s]

        for node in nodes:
            match kind(node):
                case "Enter":
                    frames[node.attributes["frame_name"].s].enters.append(node)
                case "Merge" if merge_input(node, "NextIteration"):
                    loop_of(node).merges.append(node)
                case "Switch" if node.inputs[1].node.op == "LoopCond":
                    loop_of(node.inputs[0].node).switches.append(node)
                case "Exit":
                    loop = self.owners[node] = loop_of(node.inputs[0].node.inputs[0].node)
                    loop.exits.append(node)

    def _find_conditionals(self, merges: Sequence[Node]) -> None:
        """Merges whose branches share a node are the results of one conditional."""
        claims: dict[tuple[Guards, Node], Node] = {}
        for merge in merges:
            own = self.owners[merge] = Conditional(self._predicate(merge), [merge])
            own.needs.append(own.predicate.node)
            outside, seen, unseen = self._guards[merge], set(), merge.predecessors()
            while unseen:
                if (node := unseen.pop()) in seen:
                    continue
                seen.add(node)
                if self._guards[node] <= outside:
                    own.needs.append(node)
                    continue
                is_free = node.op in _FREE_TO_REPEAT
                first = merge if is_free else claims.setdefault((outside, node), merge)
                if first is merge:
                    unseen += node.predecessors()
                else:
                    own = self._join(own, first)

    def _join(self, own: Conditional, merge: Node) -> Conditional:
        other = self.owners[merge]
        if not isinstance(other, Conditional) or other.predicate != own.predicate:
            raise unstructured(merge)
        if other is not own:
            other.merges += own.merges
            other.needs += own.needs
            self.owners.update(dict.fromkeys(own.merges, other))
        return other

    def _predicate(self, merge: Node) -> Output:
        """The one predicate on which all the inputs of a `Merge` depend."""
        inputs = [self.guards(each) - self._guards[merge] for each in merge.inputs]
        common = set.intersection(*({predicate for predicate, _ in each} for each in inputs))
        if len(common) != 1:
            raise unstructured(merge)
        return common.pop()


def _forward_predecessors(node: Node) -> list[Node]:
    return [each for each in node.predecessors() if kind(each) != "NextIteration"]


def origin(output: Output) -> Output:
    seen = set()
    while output.node.op == "Identity" and output not in seen:
        seen.add(output)
        output = output.node.inputs[0]
    return output


def unstructured(node: Node) -> InvalidValueError:
    return InvalidValueError(
        f"the Switch and Merge nodes around '{node.name}' form no loop or conditional; "
        "build them with tf.cond and tf.while_loop"
    )
