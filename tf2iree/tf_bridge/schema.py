"""Writes TensorFlow's message types and op definitions, for the reader.

python -m tf2iree.tf_bridge.schema tf2iree/frontend/schema
"""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

from google.protobuf.descriptor_pb2 import FileDescriptorSet
from tensorflow.core.framework import graph_debug_info_pb2
from tensorflow.core.protobuf import saved_model_pb2, tensor_bundle_pb2, trackable_object_graph_pb2
from tensorflow.core.util import saved_tensor_slice_pb2

from tf2iree.tf_bridge.op_definitions import registered_ops

_ROOTS = (
    graph_debug_info_pb2,
    saved_model_pb2,
    saved_tensor_slice_pb2,
    tensor_bundle_pb2,
    trackable_object_graph_pb2,
)


def generate() -> dict[str, bytes]:
    """The contents of each file, by its name."""
    files = FileDescriptorSet()

    def add(file: Any) -> None:
        for each in file.dependencies:
            add(each)
        if all(each.name != file.name for each in files.file):
            file.CopyToProto(files.file.add())

    for module in _ROOTS:
        add(module.DESCRIPTOR)
    ops = registered_ops()
    ops.op.sort(key=lambda op: op.name)
    messages = {"messages.pb": files, "ops.pb": ops}
    return {name: each.SerializeToString(deterministic=True) for name, each in messages.items()}


if __name__ == "__main__":
    for name, data in generate().items():
        Path(sys.argv[1], name).write_bytes(data)
