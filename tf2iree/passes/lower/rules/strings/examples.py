"""The ops that parse `tf.Example`s."""

from __future__ import annotations

from typing import Any

from tf2iree.passes.lower.registry import string_rule
from tf2iree.passes.lower.strings.examples import (
    Shapes,
    Spec,
    Types,
    constant_keys,
    dense_features,
    parse_features,
    varying_features,
)
from tf2iree.passes.lower.strings.tensor import (
    Strings,
    Tensor,
)


@string_rule("ParseExampleV2")
def parse(
    x: Strings,
    _names: Strings,
    sparse: Strings,
    dense: Strings,
    ragged: Strings,
    *defaults: Tensor,
    sparse_types: Types,
    dense_shapes: Shapes,
    ragged_value_types: Types,
    ragged_split_types: Types,
) -> list[Tensor]:
    spec = Spec(
        varying_features(constant_keys(sparse), sparse_types),
        dense_features(constant_keys(dense), defaults, dense_shapes),
        dense_shapes,
        varying_features(constant_keys(ragged), ragged_value_types),
        ragged_split_types,
    )
    return parse_features(x, spec, defaults)


@string_rule("ParseExample")
def parse_with_key_operands(
    x: Strings, _names: Strings, *operands: Any, sparse_types: Types, dense_shapes: Shapes
) -> list[Tensor]:
    count = len(sparse_types) + len(dense_shapes)
    keys = constant_keys(*operands[:count])
    return parse_single(
        x,
        *operands[count:],
        sparse_keys=keys[: len(sparse_types)],
        dense_keys=keys[len(sparse_types) :],
        sparse_types=sparse_types,
        dense_shapes=dense_shapes,
    )


@string_rule("ParseSingleExample")
def parse_single(
    x: Strings,
    *defaults: Tensor,
    sparse_keys: list[bytes],
    dense_keys: list[bytes],
    sparse_types: Types,
    dense_shapes: Shapes,
) -> list[Tensor]:
    spec = Spec(
        varying_features(sparse_keys, sparse_types),
        dense_features(dense_keys, defaults, dense_shapes),
        dense_shapes,
    )
    return parse_features(x, spec, defaults)
