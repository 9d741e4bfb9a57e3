"""TensorFlow's message types and op definitions, without TensorFlow.

They live in a pool of their own, so that TensorFlow can be loaded beside them. Its messages and
ours are then different classes, which meet only as bytes.
"""

from __future__ import annotations

import functools
import sys
from importlib import resources
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

POOL = descriptor_pool.DescriptorPool()


def _read(name: str) -> bytes:
    return resources.files(__package__).joinpath(name).read_bytes()


for _file in descriptor_pb2.FileDescriptorSet.FromString(_read("messages.pb")).file:
    POOL.Add(_file)


def message(name: str) -> Any:
    """Gives a message's class, such as that of `NodeDef`."""
    return message_factory.GetMessageClass(POOL.FindMessageTypeByName(f"tensorflow.{name}"))


DATA_TYPES = POOL.FindEnumTypeByName("tensorflow.DataType")


def op_definition(op: str) -> Any:
    """Gives an `OpDef`, or `None`. If TensorFlow is loaded, it may know a custom op too."""
    registry = sys.modules.get("tensorflow.python.framework.op_def_registry")
    if op not in _ops() and registry and (custom := registry.get(op)):
        return message("OpDef").FromString(custom.SerializeToString())
    return _ops().get(op)


@functools.cache
def _ops() -> dict[str, Any]:
    return {op.name: op for op in message("OpList").FromString(_read("ops.pb")).op}
