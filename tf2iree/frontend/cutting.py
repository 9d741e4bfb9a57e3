"""Gives a graph the signature that runs between chosen tensors."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

from tf2iree.errors import InvalidValueError
from tf2iree.frontend import schema
from tf2iree.frontend.graph import Definitions, Graph
from tf2iree.frontend.inference import find_results
from tf2iree.frontend.program import INIT_SIGNATURE
from tf2iree.frontend.v1_state import node_name
from tf2iree.frontend.wiring import Wiring, closure, is_input, tensor_name
from tf2iree.support.spelling import did_you_mean

SERVING = "serving_default"
_OP_SIGNATURES = (INIT_SIGNATURE, "__saved_model_train_op")


def declared_signatures(meta_graph: Any) -> dict[str, Any]:
    saved = meta_graph.signature_def
    return {key: saved[key] for key in sorted(saved) if key not in _OP_SIGNATURES}


def main_signature(meta_graph: Any) -> Any | None:
    """The signature for serving, or else the only one."""
    signatures = declared_signatures(meta_graph)
    return next(iter(signatures.values())) if len(signatures) == 1 else signatures.get(SERVING)


def cut(meta_graph: Any, inputs: Sequence[str], outputs: Sequence[str]) -> Any:
    """A signature that feeds `inputs` and fetches `outputs`, under the tensors' names.

    It also feeds the other inputs that the outputs need. With no outputs, it fetches those of the
    model's own signature, or else the results of inference. The graph loses the control edges that
    would run what lies ahead of `inputs`.
    """
    wiring, definitions = Wiring(meta_graph.graph_def.node), Definitions(meta_graph)
    own = main_signature(meta_graph)
    _check_tensors(wiring, definitions, [*inputs, *outputs])
    if not outputs and own:
        outputs = [info.name for info in own.outputs.values() if info.name]
    outputs = outputs or find_results(wiring, definitions, inputs)
    if own:  # It may feed a tensor that has a default, or that a dataset gives in training.
        reached = wiring.needed(outputs, inputs, follows_controls=False)
        names = (info.name for info in own.inputs.values())
        inputs = [*inputs, *(name for name in names if node_name(name) in reached)]
    _drop_controls_ahead_of(wiring, inputs, outputs)

    signature = schema.message("SignatureDef")()
    for name in (*inputs, *other_inputs(wiring, inputs, outputs)):
        signature.inputs[name.removesuffix(":0")].name = tensor_name(name)
    for name in outputs:
        is_op = ":" not in name and _output_count(wiring, definitions, node_name(name)) == 0
        signature.outputs[name.removesuffix(":0")].name = name if is_op else tensor_name(name)
    return signature


def lone_node(proto: Any, definitions: Definitions) -> Any:
    """Parses a node without what it takes, which may be ops that TensorFlow does not know."""
    alone = type(proto)(name=proto.name, op=proto.op)
    for key, value in proto.attr.items():
        if not value.HasField("tensor"):
            alone.attr[key].CopyFrom(value)
    return Graph([alone], definitions, []).node(proto.name)


def _output_count(wiring: Wiring, definitions: Definitions, name: str) -> int | None:
    if name not in wiring.nodes or definitions.find(wiring.op(name)) is None:
        return None
    return len(lone_node(wiring.nodes[name], definitions).output_dtypes())


def _check_tensors(wiring: Wiring, definitions: Definitions, names: Sequence[str]) -> None:
    nested = wiring.within_control_flow() if names else set()
    for name in names:
        node, colon, position = name.partition(":")
        if node not in wiring.nodes:
            hint = did_you_mean(node, wiring.nodes)
            raise InvalidValueError(f"the graph has no node '{node}'{hint}")
        count = _output_count(wiring, definitions, node)
        if colon and not (position.isdecimal() and (count is None or int(position) < count)):
            raise InvalidValueError(f"node '{node}' has no output {position}")
        if node in nested:
            raise InvalidValueError(
                f"'{name}' is inside a loop or a conditional; cut the graph before or after that"
            )


def other_inputs(wiring: Wiring, feeds: Collection[str], fetches: Collection[str]) -> list[str]:
    """The tensors of placeholders, datasets and queues that the fetches need."""
    needed = wiring.needed(fetches, feeds)
    sources = {name for name in needed if is_input(wiring.nodes[name])}
    taken = [each for name in needed - sources for each in wiring.nodes[name].input]
    names = (each.removeprefix("^") for each in (*taken, *fetches))
    found = {tensor_name(name) for name in names if node_name(name) in sources}
    return sorted(found - set(map(tensor_name, feeds)))


def _drop_controls_ahead_of(wiring: Wiring, feeds: Sequence[str], fetches: Sequence[str]) -> None:
    """A check on the bytes of an image must not bring back the decoder that was cut off."""
    fed = set(map(tensor_name, feeds))
    replaced = {name for name in map(node_name, feeds) if not is_input(wiring.nodes[name])}
    ahead = closure(replaced, wiring.sources) - wiring.needed(fetches, fed, follows_controls=False)

    def following(name: str) -> list[str]:
        def takes_unfed(user: str) -> bool:
            taken = wiring.nodes[user].input
            return any(x.partition(":")[0] == name and tensor_name(x) not in fed for x in taken)

        return list(filter(takes_unfed, wiring.consumers[name]))

    starts = (x for x in ahead if x in replaced or is_input(wiring.nodes[x]))
    gone = {f"^{name}" for name in closure(starts, following)}
    for node in wiring.nodes.values():
        if not gone.isdisjoint(node.input):
            node.input[:] = [name for name in node.input if name not in gone]
