"""TensorFlow's ops. Each name in `tf.raw_ops` is a function here, which builds that op.

    product = tf.MatMul(x, weights, transpose_b=True)
    left, right = tf.SplitV(product, [3, 5], -1, num_split=2)

Inputs go by position, and attributes by keyword. An input is a value, or numbers or a NumPy array,
which become a constant. An op with several outputs, or with a list of them, gives a tuple. The
attributes that follow from the inputs, such as `T` and `N`, are filled in.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tf2iree.dialects.tf import builders, definitions
from tf2iree.dialects.tf.builders import constant
from tf2iree.support.spelling import did_you_mean

__all__ = ["constant"]


def __getattr__(name: str) -> Callable[..., Any]:
    definition = definitions.find(name) if name[0].isupper() else None
    if definition is None:
        hint = did_you_mean(name, definitions.op_types()) if name[0].isupper() else ""
        raise AttributeError(f"TensorFlow has no op '{name}'{hint}")
    return lambda *inputs, **attributes: builders.build(definition, inputs, attributes)
