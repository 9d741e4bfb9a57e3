"""`tf.Example` and `tf.SequenceExample`, as features of fixed or varying length."""

from __future__ import annotations

import dataclasses
import functools
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Size
from tf2iree.mlir.types import DType
from tf2iree.passes.lower.algorithms.row_splits import lengths_of, locate, longest_row
from tf2iree.passes.lower.registry import string_rule
from tf2iree.passes.lower.strings import features
from tf2iree.passes.lower.strings.collector import (
    Collector,
)
from tf2iree.passes.lower.strings.features import Decoded, Entries, Wanted
from tf2iree.passes.lower.strings.pools import move
from tf2iree.passes.lower.strings.tensor import (
    Strings,
    Tensor,
)

Shapes = Sequence[Sequence[int | None]]
Types = Sequence[Any]


class _Spec(NamedTuple):
    """The features that an op asks of one map. Each kind has its keys, and a dtype for each."""

    sparse: Sequence[Wanted]
    dense: Sequence[Wanted]
    dense_shapes: Shapes
    ragged: Sequence[Wanted] = ()
    split_types: Types = ()

    @property
    def all(self) -> list[Wanted]:
        return [*self.sparse, *self.dense, *self.ragged]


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
    spec = _Spec(
        _lists(_keys(sparse), sparse_types),
        _dense(_keys(dense), defaults, dense_shapes),
        dense_shapes,
        _lists(_keys(ragged), ragged_value_types),
        ragged_split_types,
    )
    return _parse_features(x, spec, defaults)


@string_rule("ParseExample")
def parse_with_key_operands(
    x: Strings, _names: Strings, *operands: Any, sparse_types: Types, dense_shapes: Shapes
) -> list[Tensor]:
    count = len(sparse_types) + len(dense_shapes)
    keys = _keys(*operands[:count])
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
    spec = _Spec(
        _lists(sparse_keys, sparse_types), _dense(dense_keys, defaults, dense_shapes), dense_shapes
    )
    return _parse_features(x, spec, defaults)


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
        [_keys(each) for each in operands[:6]],
        operands[6].as_ints(),
        operands[7:],
    )
    context = _Spec(
        _lists(keys[0], context_sparse_types),
        _dense(keys[1], defaults, context_dense_shapes),
        context_dense_shapes,
        _lists(keys[2], context_ragged_value_types),
        context_ragged_split_types,
    )
    dense = [
        Wanted(key, _dtype(type_), _count(shape), is_required=not is_optional)
        for key, type_, shape, is_optional in zip(
            keys[4], feature_list_dense_types, feature_list_dense_shapes, may_miss, strict=True
        )
    ]
    lists = _Spec(
        _lists(keys[3], feature_list_sparse_types),
        dense,
        feature_list_dense_shapes,
        _lists(keys[5], feature_list_ragged_value_types),
        feature_list_ragged_split_types,
    )
    return [*_parse_features(x, context, defaults), *_parse_lists(x, lists)]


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
    keys = [_keys(*itertools.islice(rest, len(each))) for each in kinds]
    is_optional = xp.constant([each in _keys(may_miss) for each in keys[4]], bool)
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


def _keys(*operands: Strings) -> list[bytes]:
    if not all(each.is_constant for each in operands):
        xp.refuse("the names of the features must be constants")
    return [key for each in operands for key in each.as_list()]


def _dtype(type_: Any) -> DType:
    return type_ if isinstance(type_, np.dtype) else np.dtype(object)


def _count(shape: Sequence[int | None]) -> int:
    return math.prod(size for size in shape if size is not None)


def _lists(keys: Sequence[bytes], types: Types) -> list[Wanted]:
    return [Wanted(key, _dtype(type_)) for key, type_ in zip(keys, types, strict=True)]


def _dense(keys: Sequence[bytes], defaults: Sequence[Tensor], shapes: Shapes) -> list[Wanted]:
    def wanted(key: bytes, default: Tensor, shape: Sequence[int | None]) -> Wanted:
        dtype = _dtype(getattr(default, "dtype", None))
        if None in shape:
            return Wanted(key, dtype, multiple_of=max(_count(shape), 1))
        return Wanted(key, dtype, _count(shape), is_required=default.size == 0)

    return list(itertools.starmap(wanted, zip(keys, defaults, shapes, strict=True)))


def _parse_features(x: Strings, spec: _Spec, defaults: Sequence[Tensor]) -> list[Tensor]:
    if x.ndim > 1:
        xp.refuse("needs one example, or a vector of them")
    if not spec.all:
        return []
    entries = Entries(x.flat(), [each.key for each in spec.all], features.FEATURES)
    decoded = features.decode(entries.values, entries.keys, spec.all, entries.total_length)
    sparse = [
        _sparse(x, decoded[each].values, [decoded[each].splits], [decoded[each].longest])
        for each in spec.sparse
    ]
    dense = map(
        functools.partial(_padded, x),
        map(decoded.__getitem__, spec.dense),
        defaults,
        spec.dense_shapes,
    )
    return [
        *itertools.chain(*zip(*sparse, strict=True)),
        *dense,
        *(decoded[each].values for each in spec.ragged),
        *(
            decoded[each].splits.astype(dtype)
            for each, dtype in zip(spec.ragged, spec.split_types, strict=True)
        ),
    ]


def _parse_lists(x: Strings, spec: _Spec) -> list[Tensor]:
    if not spec.all:
        return []
    entries = Entries(x.flat(), [each.key for each in spec.all], features.FEATURE_LISTS)

    def read(wanted: Wanted) -> tuple[Array, Decoded]:
        steps, splits = features.split_lists(entries, wanted)
        step = dataclasses.replace(wanted, is_required=bool(wanted.count))
        return splits, features.decode(steps, [wanted.key], [step], entries.total_length)[step]

    def as_sparse(splits: Array, steps: Decoded) -> list[Tensor]:
        return _sparse(
            x, steps.values, [splits, steps.splits], [longest_row(splits), steps.longest]
        )

    def as_dense(wanted: Wanted, shape: Sequence[Any]) -> list[Tensor]:
        (splits, steps), count = read(wanted), _count(shape)
        height = longest_row(splits)
        blank = Strings.constant(b"") if wanted.dtype == object else xp.constant(0, wanted.dtype)
        rows = _rows(steps.pool, lambda n: splits[n] * count, x.size, height * count, blank)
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


def _sparse(
    x: Strings, values: Tensor, levels: Sequence[Array], widths: Sequence[Size]
) -> list[Tensor]:
    indices, _ = locate(levels, values.size)
    return [indices if x.ndim else indices[:, 1:], values, xp.from_sizes([*x.shape, *widths])]


def _padded(x: Strings, feature: Decoded, default: Tensor, shape: Sequence[Any]) -> Tensor:
    width: Size = _count(shape)
    if None in shape:
        shape, width = [feature.longest // max(_count(shape), 1), *shape[1:]], feature.longest
    elif default.size != 0:
        xp.same_size(default.size, width, message="a default does not have its feature's shape")
    return _rows(feature.pool, feature.start, x.size, width, default).reshape(*x.shape, *shape)


def _rows(
    pool: Tensor, start: Callable[[Array], Array], height: Size, width: Size, default: Tensor
) -> Tensor:
    """Gives a flat row for each example: its values from the pool, and after them the default's."""

    def fill(values: Array, default: Array) -> Array:
        collector, flat = Collector("pad_feature"), default.reshape(default.size)
        out = collector.column(values.dtype, height * width)

        def item(example: Array, n: Array) -> Array:
            at, other = start(example) + n, flat[xp.minimum(n, flat.size - 1)]
            return xp.cond(at < start(example + 1), lambda: [values[at]], lambda: [other])[0]

        collector.run_each(
            height, lambda example: out.extend(width, functools.partial(item, example))
        )
        return out.result

    return move(fill, pool, default)
