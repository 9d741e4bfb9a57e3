"""A list's items, laid end to end."""

from __future__ import annotations

from dataclasses import replace

from tf2iree import arrays as xp
from tf2iree.arrays import Array, sizes
from tf2iree.passes.lower.algorithms.lists.item_shapes import Hint
from tf2iree.passes.lower.algorithms.lists.padding import corner
from tf2iree.passes.lower.algorithms.lists.tensor_list import TensorList
from tf2iree.passes.lower.algorithms.row_splits import rows_of, splits_of


def concatenated(items: TensorList, hint: Hint, leading_dims: Array) -> list[Array]:
    """Concatenates a list's items, and gives their lengths too.

    `leading_dims` has the lengths of the items that were never written.
    """
    exact = items.resized(items.length)
    if exact.extents is None and leading_dims.size == 0:
        stacked = exact.stack(hint and (hint[0] if items.length != 0 else 0, *hint[1:]))
        count, length, *rest = stacked.shape
        return [stacked.reshape(count * length, *rest), xp.full([count], length, "int64")]
    if exact.items is None:
        exact = replace(exact, common=(None, *exact.blank_shape(hint and (0, *hint[1:]))[1:]))
    stacked, extents = exact.storage((None, *exact.common[1:]))
    count, longest, *_ = stacked.shape
    given = xp.slice_axis(leading_dims, 0, 0, sizes.minimum(leading_dims.size, count))
    defaults = xp.update_slice(xp.full([count], longest, "int32"), given.astype("int32"), [0])
    lengths = xp.where(extents[:, 0] < 0, xp.maximum(defaults, 0), extents[:, 0])
    _, *rest = exact.even_shape(extents, hint, first_axis=1)
    splits = splits_of(lengths)
    rows, columns = rows_of(splits, sizes.maximum(splits[-1].as_size(), 0))
    stacked = corner(stacked, (count, sizes.maximum(longest, 1), *rest))

    def element(n: Array, *at: Array) -> Array:
        found = stacked[(rows[n], xp.clamp_index(columns[n], longest), *at)]
        return xp.where(columns[n] < longest, found, 0)

    return [xp.tabulate([rows.size, *rest], element), lengths.astype("int64")]
