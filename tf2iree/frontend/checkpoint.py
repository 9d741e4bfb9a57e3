"""The values of a SavedModel's variables."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from google.protobuf.message import DecodeError
from numpy.typing import NDArray

from tf2iree.errors import InvalidValueError
from tf2iree.frontend import schema
from tf2iree.frontend.tensor_files import TensorFiles, open_tensors


class CheckpointError(InvalidValueError):
    """The weights are missing or damaged, which no choice of exports gets around."""


class Checkpoint:
    """A SavedModel's checkpoint.

    It is opened on first use, since a model with no variables needs none.
    """

    def __init__(self, model_folder: Path, prefix: str = "variables/variables") -> None:
        self._prefix = model_folder.absolute() / prefix

    def read(self, key: str) -> NDArray[Any]:
        with self._reporting():
            return self._files.read(key)

    def keys(self, objects: Sequence[Any]) -> dict[int, str]:
        """The key of each variable among the objects of a TF2 SavedModel, by its position.

        That of a table lacks its end, `-keys` or `-values`.
        """
        with self._reporting():
            data = self._files.read("_CHECKPOINTABLE_OBJECT_GRAPH").item()
            saved = schema.message("TrackableObjectGraph").FromString(data).nodes
        return {
            id_: tensor.checkpoint_key.removesuffix("-keys").removesuffix("-values")
            for id_, saved_id in _match(objects, saved).items()
            for tensor in saved[saved_id].attributes
            if tensor.name != "OBJECT_CONFIG_JSON"
        }

    @cached_property
    def _files(self) -> TensorFiles:
        return open_tensors(self._prefix)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (OSError, DecodeError, LookupError, TypeError, ValueError) as error:
            raise CheckpointError(
                f"the weights in '{self._prefix.parent}' are missing, cut short or corrupt; "
                f"copy the whole model again ({error})"
            ) from error


def _match(objects: Sequence[Any], saved: Sequence[Any]) -> dict[int, int]:
    """Pairs the graph's objects with the checkpoint's by their paths, as restoring does."""
    saved_ids, unvisited = {0: 0}, deque([0])
    while unvisited:
        id_ = unvisited.popleft()
        own = {each.local_name: each.node_id for each in saved[saved_ids[id_]].children}
        for child in objects[id_].children:
            if child.node_id not in saved_ids and child.local_name in own:
                saved_ids[child.node_id] = own[child.local_name]
                unvisited.append(child.node_id)
    for id_, saved_id in list(saved_ids.items()):
        slots = {
            (slot.original_variable_node_id, slot.slot_name): slot.slot_variable_node_id
            for slot in saved[saved_id].slot_variables
        }
        for slot in objects[id_].slot_variables:
            if (key := (saved_ids.get(slot.original_variable_node_id), slot.slot_name)) in slots:
                saved_ids[slot.slot_variable_node_id] = slots[key]
    return saved_ids
