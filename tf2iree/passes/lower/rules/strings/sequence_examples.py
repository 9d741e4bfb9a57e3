"""The ops that parse `tf.SequenceExample`s, which add lists of features to an `Example`."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Sequence
from typing import Any

from tf2iree import arrays as xp
from tf2iree.arrays import Array
from tf2iree.mlir.types import DType
from tf2iree.passes.lower.algorithms.row_splits import lengths_of, longest_row
from tf2iree.passes.lower.registry import string_rule
from tf2iree.passes.lower.strings import features
from tf2iree.passes.lower.strings.examples import (
    Shapes,
    Spec,
    Types,
    constant_keys,
    dense_features,
    feature_dtype,
    padded_rows,
    parse_features,
    sparse_tensor,
    value_count,
    varying_features,
)
from tf2iree.passes.lower.strings.features import Decoded, Entries, Wanted
from tf2iree.passes.lower.strings.tensor import (
    Strings,
    Tensor,
)


@string_rule("ParseSequenceExampleV2")
def parse_sequences(
    x: Strings,
    _names: Strings,
    *operands: Any,
    context_sparse_types: Types = (),
    context_dense_shapes: Shapes = (),
    context_ragged_value_types: Types = (),
    context_ragged_split_types: Types = (),
    feature_list_sparse_types: Types = (),
    feature_list_dense_types: Types = (),
    feature_list_dense_shapes: Shapes = (),
    feature_list_ragged_value_types: Types = (),
    feature_list_ragged_split_types: Types = (),
) -> list[Tensor]:
    keys, may_miss, defaults = (
        [constant_keys(each) for each in operands[:6]],
        operands[6].as_ints(),
        operands[7:],
    )
    context = Spec(
        varying_features(keys[0], context_sparse_types),
        dense_features(keys[1], defaults, context_dense_shapes),
        context_dense_shapes,
        varying_features(keys[2], context_ragged_value_types),
        context_ragged_split_types,
    )
    dense = [
        Wanted(key, feature_dtype(type_), value_count(shape), is_required=not is_optional)
        for key, type_, shape, is_optional in zip(
            keys[4], feature_list_dense_types, feature_list_dense_shapes, may_miss, strict=True
        )
    ]
    lists = Spec(
        varying_features(keys[3], feature_list_sparse_types),
        dense,
        feature_list_dense_shapes,
        varying_features(keys[5], feature_list_ragged_value_types),
        feature_list_ragged_split_types,
    )
    return [*parse_features(x, context, defaults), *_parse_lists(x, lists)]


@string_rule("ParseSingleSequenceExample")
def parse_one_sequence(
    x: Strings,
    may_miss: Strings,
    *operands: Any,
    context_sparse_types: Types = (),
    context_dense_shapes: Shapes = (),
    feature_list_sparse_types: Types = (),
    feature_list_dense_types: Types = (),
    feature_list_dense_shapes: Shapes = (),
) -> list[Tensor]:
    *others, names = operands
    kinds = (
        context_sparse_types,
        context_dense_shapes,
        (),
        feature_list_sparse_types,
        feature_list_dense_types,
        (),
    )
    rest = iter(others)
    keys = [constant_keys(*itertools.islice(rest, len(each))) for each in kinds]
    is_optional = xp.constant([each in constant_keys(may_miss) for each in keys[4]], bool)
    results = parse_sequences(
        x,
        names,
        *map(Strings.constant, keys),
        is_optional,
        *rest,
        context_sparse_types=context_sparse_types,
        context_dense_shapes=context_dense_shapes,
        feature_list_sparse_types=feature_list_sparse_types,
        feature_list_dense_types=feature_list_dense_types,
        feature_list_dense_shapes=feature_list_dense_shapes,
    )
    return results[: len(results) - len(feature_list_dense_types)]  # This op gives no lengths.


def _parse_lists(x: Strings, spec: Spec) -> list[Tensor]:
    if not spec.all:
        return []
    entries = Entries(x.flat(), [each.key for each in spec.all], features.FEATURE_LISTS)

    def read(wanted: Wanted) -> tuple[Array, Decoded]:
        steps, splits = features.split_lists(entries, wanted)
        step = dataclasses.replace(wanted, is_required=bool(wanted.count))
        return splits, features.decode(steps, [wanted.key], [step], entries.total_length)[step]

    def as_sparse(splits: Array, steps: Decoded) -> list[Tensor]:
        return sparse_tensor(
            x, steps.values, [splits, steps.splits], [longest_row(splits), steps.longest]
        )

    def as_dense(wanted: Wanted, shape: Sequence[Any]) -> list[Tensor]:
        (splits, steps), count = read(wanted), value_count(shape)
        height = longest_row(splits)
        blank = Strings.constant(b"") if wanted.dtype == object else xp.constant(0, wanted.dtype)
        rows = padded_rows(steps.pool, lambda n: splits[n] * count, x.size, height * count, blank)
        return [rows.reshape(*x.shape, height, *shape), lengths_of(splits).reshape(*x.shape)]

    def as_ragged(wanted: Wanted, dtype: DType) -> list[Tensor]:
        splits, steps = read(wanted)
        return [steps.values, splits.astype(dtype), steps.splits.astype(dtype)]

    kinds = (
        [as_sparse(*read(each)) for each in spec.sparse],
        list(map(as_dense, spec.dense, spec.dense_shapes)),
        list(map(as_ragged, spec.ragged, spec.split_types)),
    )
    return [part for kind in kinds for parts in zip(*kind, strict=True) for part in parts]
