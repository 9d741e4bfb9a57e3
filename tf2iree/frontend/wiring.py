"""Which nodes of a `GraphDef` feed which. It goes by names, so no op need be known."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from typing import Any

from tf2iree.frontend.graph import PLACEHOLDERS
from tf2iree.frontend.v1_state import node_name

_DATA_SOURCES = ("IteratorGetNext", "QueueDequeue")
VARIABLES = ("Variable", "VariableV2", "VarHandleOp")
_DROPOUT_SCOPE = re.compile(r"(^|/)dropout(_\d+)?/(div|truediv|RealDiv)$")
_KEEP_RANK = ("Identity", "Cast", "LogicalNot", "Sub", "Switch", "Enter")
"""Where one of these gives a scalar, it takes only scalars."""


def tensor_name(name: str) -> str:
    """Spells a tensor with its position: `x` is `x:0`."""
    return name if ":" in name else f"{name}:0"


def is_input(node: Any) -> bool:
    """Whether data enters here: at a placeholder, or from a training job's dataset or queue."""
    return node.op in PLACEHOLDERS or node.op.startswith(_DATA_SOURCES)


def closure(start: Iterable[str], following: Callable[[str], Iterable[str]]) -> set[str]:
    """The names, and all that `following` leads to from them."""
    found = set(start)
    unvisited = list(found)
    while unvisited:
        new = set(following(unvisited.pop())) - found
        found |= new
        unvisited += new
    return found


class Wiring:
    def __init__(self, nodes: Iterable[Any]) -> None:
        self.nodes: dict[str, Any] = {node.name: node for node in nodes}
        """By name. A dataset's further outputs, such as `batch:1`, count as nodes of their own."""
        for name in [each for node in self.nodes.values() for each in node.input if ":" in each]:
            source = self.nodes.get(node_name(name))
            if source and is_input(source) and not name.endswith(":0"):
                self.nodes[name] = source
        self.consumers: dict[str, list[str]] = defaultdict(list)
        """The nodes that take a tensor from each."""
        for name in self.nodes:
            for source in self.sources(name):
                self.consumers[source].append(name)

    def op(self, name: str) -> str:
        return self.nodes[name].op

    def sources(self, name: str) -> list[str]:
        """The nodes from which one takes tensors."""
        tensors = (each for each in self.nodes[name].input if not each.startswith("^"))
        names = (each if each in self.nodes else node_name(each) for each in tensors)
        return [each for each in names if each in self.nodes]

    def in_order(self, names: Collection[str]) -> list[str]:
        return [name for name in self.nodes if name in names]

    def needed(
        self, fetches: Iterable[str], feeds: Iterable[str], *, follows_controls: bool = True
    ) -> set[str]:
        """The nodes that run for the fetches, and the inputs at which they start."""
        fed = set(map(tensor_name, feeds))

        def unfed(names: Iterable[str]) -> list[str]:
            kept = (each for each in names if tensor_name(each.removeprefix("^")) not in fed)
            names = (node_name(each) for each in kept if follows_controls or each[:1] != "^")
            return [each for each in names if each in self.nodes]

        def before(name: str) -> list[str]:
            return [] if is_input(self.nodes[name]) else unfed(self.nodes[name].input)

        return closure(unfed(fetches), before)

    def scalars(self) -> set[str]:
        """The nodes that must give scalars, since they end as a condition or a rate of dropout."""
        users = (x for x in self.nodes if self.op(x) == "Switch" or _DROPOUT_SCOPE.search(x))
        starts = (source for name in users for source in self.sources(name)[1:])
        return closure(starts, lambda x: self.sources(x) if self.op(x) in _KEEP_RANK else ())

    def within_control_flow(self) -> set[str]:
        """The nodes that a TF1 loop or conditional runs, which need not run exactly once."""
        kinds = {name: node.op.removeprefix("Ref") for name, node in self.nodes.items()}
        followers = defaultdict(list)
        for name, node in self.nodes.items():
            for each in node.input:
                followers[node_name(each)].append(name)

        def inside(starts: Iterable[str], is_end: Callable[[str], bool]) -> set[str]:
            return closure(starts, lambda name: (x for x in followers[name] if not is_end(x)))

        # The flood stops where an inner loop or conditional ends, and what lies between that and
        # the outer end is found only if it takes something else from the outer one.
        in_loops = inside((x for x in kinds if kinds[x] == "Enter"), lambda x: kinds[x] == "Exit")
        switches = (x for x in kinds if kinds[x] == "Switch" and x not in in_loops)
        return in_loops | inside(switches, lambda x: kinds[x] == "Merge")
