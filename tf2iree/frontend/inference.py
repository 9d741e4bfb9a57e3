"""Finds the results of a graph that declares none, and leaves out what only training needs."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

from tf2iree.errors import InvalidValueError
from tf2iree.frontend.graph import Definitions
from tf2iree.frontend.v1_state import node_name
from tf2iree.frontend.wiring import VARIABLES, Wiring, closure, is_input

_GRADIENT_SCOPE = re.compile(r"(^|/)gradients(_\d+)?/")
_OPTIMIZER = re.compile(r"(Resource)?(Sparse)?Apply")
_UPDATE = re.compile(r"Assign|(Resource)?Scatter(Nd)?(Add|Sub|Update|Mul|Div|Min|Max)")
_REPORT = re.compile(r".*Summary(V2)?$|(Save|Restore)(V2|Slices?)?$|ShardedFile|MergeV2Checkpoints")
_LAYER = re.compile(r"(Batch)?MatMul|Conv[23]D|Depthwise|Einsum|(Resource)?Gather|.*(LSTM|RNN)")
_OF_SHAPES = {"Shape", "ShapeN", "Size", "Rank", "ZerosLike", "OnesLike"}
_TOWARDS_A_LOSS = {
    *("Log", "Log1p", "LogSoftmax", "Neg", "Abs", "ArgMax", "Cast", "Round", "TopKV2"),
    *("Greater", "GreaterEqual", "Less", "LessEqual", "Select", "SelectV2"),
}
"""What is applied to a prediction only to compare it with labels."""
_GUARDS = {"Add", "AddV2", "Sub", "Maximum", "Minimum", "ClipByValue", "Exp"}
"""What is a part of the loss where it leads to a logarithm, as in `log(1 - y + 1e-9)`."""
_MOST_LISTED = 12


def find_results(wiring: Wiring, definitions: Definitions, feeds: Collection[str]) -> list[str]:
    """The nodes that inference computes. If that is unclear, the error lists the candidates.

    A graph with nothing but inference gives all that it computes and does not use.
    """
    graph = _Roles(wiring, definitions, feeds)
    if graph.training or (graph.has_variables and graph.losses):
        return graph.predictions()
    if feeds or graph.has_variables or graph.reports or graph.updates:
        results = graph.unused(graph.computed) or graph.reported()
    else:
        results = graph.unused(wiring.nodes)
    if not results:
        raise _unclear([])
    return results


class _Roles:
    """Sorts a graph's nodes by what they are for."""

    def __init__(self, wiring: Wiring, definitions: Definitions, feeds: Collection[str]) -> None:
        self._wiring, self._definitions = wiring, definitions
        nodes = wiring.nodes
        self.has_variables = any(node.op in VARIABLES for node in nodes.values())
        self.updates = self._with_op(_UPDATE)
        self.reports = self._with_op(_REPORT)
        self.losses = {name for name in nodes if "CrossEntropyWithLogits" in wiring.op(name)}
        # Gradients with no optimizer or variable are a result, such as a saliency map.
        self.training = self._with_op(_OPTIMIZER)
        if self.training or self.updates:
            self.training |= {name for name in nodes if _GRADIENT_SCOPE.search(name)}
        self._aside = closure(self.training | self.reports, lambda name: wiring.consumers[name])
        self._fed = {node_name(name) for name in feeds}
        upstream = closure(self._fed, wiring.sources)
        self._inputs = self._fed | {x for x in nodes if is_input(nodes[x]) and x not in upstream}
        self.computed = self._downstream(self._fed or self._inputs) - self.updates
        """What depends on the values of inputs, and is neither for training nor for reports."""

    def unused(self, among: Collection[str]) -> list[str]:
        """The nodes with a result that nothing takes, or only training and reports."""
        nodes = self._wiring.nodes
        users = (node for name, node in nodes.items() if name not in self._aside)
        used = {node_name(name) for node in users for name in node.input}
        reported = {x for name in self.reports for x in self._wiring.sources(name)}
        found = [
            name
            for name in self._wiring.in_order(among)
            if name not in used
            and name not in reported
            and self._wiring.sources(name)
            and not is_input(nodes[name])
            and getattr(self._definitions.find(nodes[name].op), "output_arg", True)
        ]
        if self.has_variables or self._aside:  # Never pruned, so a loop's counters are left over.
            return [name for name in found if nodes[name].op != "Exit"] or found
        return found

    def reported(self) -> list[str]:
        """The ends of the computation that only summaries take."""
        consumers = self._wiring.consumers
        ends = {x for x in self.computed - self._inputs if self._aside.issuperset(consumers[x])}
        return self._wiring.in_order(ends)

    def predictions(self) -> list[str]:
        """The tensor that a loss compares with labels, and what is computed from it alone."""
        wiring = self._wiring
        reached = self._downstream(self._inputs)
        layers = {name for name in reached if self._is_layer(name, reached)}
        features = self._inputs & closure(layers, wiring.sources)
        after_layers = self._downstream(layers) & self.computed
        trained_on = closure(self.training | self.losses, wiring.sources)
        labels = {name for name in self._inputs - features if name in trained_on}
        scoring = self._downstream(labels | self.losses, through_shapes=True)
        free = after_layers - scoring

        compared = self._before_loss(scoring - self.updates, free)
        earlier = closure((x for name in compared for x in wiring.sources(name)), wiring.sources)
        predictions = wiring.in_order(compared - earlier)
        ends = [name for name in self.unused(free) if name not in predictions]
        if any(wiring.op(name) != "Exit" for name in (*predictions, *ends)):
            ends = [name for name in ends if wiring.op(name) != "Exit"]
        if len(predictions) != 1 or not self._downstream(compared).issuperset(ends):
            raise _unclear([*(predictions or self._last_layers(layers)), *ends])
        return [*predictions, *ends]

    def _is_layer(self, name: str, reached: Collection[str]) -> bool:
        """Whether a node applies weights to what comes from an input."""
        wiring = self._wiring
        weights = [each for each in wiring.sources(name) if each not in reached]
        if wiring.op(name) == "Mul":  # Losses are scaled too, but not by a variable.
            origins = closure(weights, lambda x: wiring.sources(x) * (wiring.op(x) == "Identity"))
            return any(wiring.op(each) in (*VARIABLES, "ReadVariableOp") for each in origins)
        if "Gather" in wiring.op(name):
            return wiring.sources(name)[0] in weights
        return bool(weights and _LAYER.match(wiring.op(name)))

    def _before_loss(self, scoring: Iterable[str], free: Collection[str]) -> set[str]:
        """Steps back from the nodes that take labels, over the first steps of their formulas."""
        wiring = self._wiring

        def free_sources(name: str) -> list[str]:
            return [each for each in wiring.sources(name) if each in free]

        found, seen = set(), set()
        unseen = [(x, name) for name in scoring for x in free_sources(name)]
        while unseen:
            name, user = step = unseen.pop()
            if step in seen:
                continue
            seen.add(step)
            op, user_op = wiring.op(name), wiring.op(user)
            if op == "Reshape":
                is_guard = user in self.losses
            else:
                is_scalar = all(x in free or self._is_scalar(x) for x in wiring.sources(name))
                leads_to_log = user in free and user_op in ("Log", "Log1p", *_GUARDS)
                is_guard = op in _GUARDS and is_scalar and leads_to_log
            if (op in _TOWARDS_A_LOSS or is_guard) and free_sources(name):
                unseen += [(each, name) for each in free_sources(name)]
            else:
                found.add(name)
        return found

    def _is_scalar(self, name: str) -> bool:
        node = self._wiring.nodes[name]
        return node.op == "Const" and not node.attr["value"].tensor.tensor_shape.dim

    def _last_layers(self, layers: set[str]) -> list[str]:
        """The layers that feed no other, with the few nodes that follow each."""
        wiring = self._wiring
        last = layers - closure((x for y in layers for x in wiring.sources(y)), wiring.sources)
        return wiring.in_order(self._downstream(last) - self.updates)[:4]

    def _downstream(self, names: Iterable[str], *, through_shapes: bool = False) -> set[str]:
        wiring = self._wiring

        def following(name: str) -> list[str]:
            users = (each for each in wiring.consumers[name] if each not in self._aside)
            return [each for each in users if through_shapes or wiring.op(each) not in _OF_SHAPES]

        return closure(names, following)

    def _with_op(self, pattern: re.Pattern[str]) -> set[str]:
        return {name for name, node in self._wiring.nodes.items() if pattern.match(node.op)}


def _unclear(candidates: list[str]) -> InvalidValueError:
    names = list(dict.fromkeys(candidates))
    more = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
    listed = f"; the candidates are {', '.join(names[:_MOST_LISTED])}{more}" if names else ""
    return InvalidValueError(
        "the graph has no signature, and its results are unclear; name them with outputs= or "
        f"--graph-outputs{listed}"
    )
