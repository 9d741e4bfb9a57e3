"""The attribute paths to the objects of a TF2 SavedModel, and which functions are the user's."""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

KERAS_EXPORT = "_tf2iree_keras_export"
"""Identifies the root of a Keras model that we exported. All of its traces cast arrays."""

_MAX_PATHS = 16
"""For each object. Shared modules can make the number of paths exponential."""
_BOOKKEEPING = ("keras_api", "_self_saveable_object_factories")
_KERAS_FUNCTIONS = (
    "_default_save_signature",
    "_update_step_xla",
    "call_and_return_all_conditional_losses",
    "call_and_return_conditional_losses",
)


@dataclass(frozen=True)
class ObjectPath:
    name: str
    objects: tuple[int, ...]
    """The ids from the root to the object."""
    is_default: bool
    """Whether a function here was attached by the user, and not by Keras or TensorFlow."""


def object_paths(nodes: Sequence[Any]) -> dict[int, list[ObjectPath]]:
    """The paths to each object, shortest first."""
    paths: dict[int, list[ObjectPath]] = defaultdict(list)
    taken = set()
    unvisited = deque([ObjectPath("", (0,), is_default=True)])
    while unvisited:
        for path in _child_paths(nodes, unvisited.popleft()):
            if len(own := paths[path.objects[-1]]) < _MAX_PATHS and path.name not in taken:
                own.append(path)
                taken.add(path.name)
                unvisited.append(path)
    for optimizer, node in enumerate(nodes):
        for slot in node.slot_variables:
            owners = paths[optimizer][:1] + paths[slot.original_variable_node_id][:1]
            name = ".".join([*(owner.name for owner in owners), slot.slot_name])
            paths[slot.slot_variable_node_id].append(ObjectPath(name, (), is_default=False))
    for id_, name in layer_paths(nodes).items():
        paths[id_].append(ObjectPath(name, (), is_default=False))
    return paths


def layer_paths(nodes: Sequence[Any]) -> dict[int, str]:
    """Further names for the variables of a Keras model, such as `dense.kernel`.

    Keras saves them by number, but names each after its layer. A name is left out if two variables
    have it, or if it would hide an attribute of the model.
    """
    attributes = {child.local_name: nodes[child.node_id] for child in nodes[0].children}
    is_keras = "_all_variables" in attributes or is_keras_2(nodes[0])
    if not is_keras or "variables" not in attributes:
        return {}
    names = {
        child.node_id: name.replace("/", ".")
        for child in attributes["variables"].children
        if "/" in (name := nodes[child.node_id].variable.name)
    }
    counts = Counter(names.values())
    return {
        id_: name
        for id_, name in names.items()
        if counts[name] == 1 and name.partition(".")[0] not in attributes
    }


def is_keras_2(node: Any) -> bool:
    """An object that was loaded and saved again has lost its identifier, but not its children."""
    return node.user_object.identifier.startswith("_tf_keras") or any(
        child.local_name == "keras_api" for child in node.children
    )


def _child_paths(nodes: Sequence[Any], parent: ObjectPath) -> Iterator[ObjectPath]:
    node = nodes[parent.objects[-1]]
    if not node.HasField("user_object"):  # The children of functions and resources are internal.
        return
    is_root = len(parent.objects) == 1
    separator = "" if is_root else "/" if parent.name == "signatures" else "."
    is_generated = is_keras_2(node) or parent.name.endswith(".signatures")
    is_default = parent.is_default and (is_root or not is_generated)
    for child in node.children:
        if child.local_name not in _BOOKKEEPING and child.node_id not in parent.objects:
            yield ObjectPath(
                f"{parent.name}{separator}{child.local_name}",
                (*parent.objects, child.node_id),
                is_default and child.local_name not in _KERAS_FUNCTIONS,
            )
