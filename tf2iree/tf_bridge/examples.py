"""Writes a `tf.Example`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from tensorflow.core.example.example_pb2 import Example

_LISTS = {bytes: "bytes_list", float: "float_list", int: "int64_list"}


def serialize_example(features: Mapping[bytes, Sequence[bytes | float]]) -> bytes:
    example = Example()
    for key, values in features.items():
        feature = example.features.feature[key.decode(errors="replace")]
        for value in values:
            getattr(feature, _LISTS[type(value)]).value.append(value)
    return example.SerializeToString(deterministic=True)
