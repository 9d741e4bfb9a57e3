"""The values of a SavedModel's variables."""

from __future__ import annotations

import glob
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from google.protobuf.message import DecodeError
from numpy.typing import NDArray
from tensorflow.core.protobuf.trackable_object_graph_pb2 import TrackableObjectGraph

from tf2iree.errors import InvalidValueError


class CheckpointError(InvalidValueError):
    """The weights are missing or damaged, which no choice of exports gets around."""


class Checkpoint:
    """Opened on first use, since a model with no variables needs none."""

    def __init__(self, model_folder: Path) -> None:
        self._prefix = model_folder.absolute() / "variables" / "variables"

    def read(self, key: str) -> NDArray[Any]:
        with self._reporting():
            return np.asarray(self._reader.get_tensor(key))

    def object_graph(self) -> Any:
        """The saved objects, which say under what key each variable is."""
        with self._reporting():
            data = self._reader.get_tensor("_CHECKPOINTABLE_OBJECT_GRAPH")
            return TrackableObjectGraph.FromString(data)

    @cached_property
    def _reader(self) -> Any:
        prefix = self._prefix
        if glob.escape(str(prefix)) != str(prefix):  # TensorFlow would take it for a pattern.
            self._detour = tempfile.TemporaryDirectory(prefix="tf2iree-")
            prefix = Path(self._detour.name, "link", prefix.name)
            prefix.parent.symlink_to(self._prefix.parent)
        return tf.compat.v1.train.NewCheckpointReader(str(prefix))

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (tf.errors.OpError, DecodeError, LookupError, RuntimeError, ValueError) as error:
            reason = getattr(error, "message", error)
            raise CheckpointError(
                f"the weights in '{self._prefix.parent}' are missing, cut short or corrupt; "
                f"copy the whole SavedModel again ({reason})"
            ) from error
