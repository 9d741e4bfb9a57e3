"""TensorFlow's own run of a model, to compare ours with."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import tensorflow as tf
from numpy.typing import NDArray

from tf2iree.calls import Call
from tf2iree.errors import InvalidValueError


def load(path: Path) -> Any:
    return tf.saved_model.load(str(path))


def limit_threads(threads: int) -> None:
    try:
        tf.config.threading.set_intra_op_parallelism_threads(threads)
        tf.config.threading.set_inter_op_parallelism_threads(1)
    except RuntimeError:
        raise InvalidValueError(
            "TensorFlow has already run in this process, and cannot change its number of threads"
        ) from None


def with_fixed_shapes(model: Any, call: Call, *, jit_compile: bool = False) -> Any:
    """The call as a concrete function from flat inputs of just these shapes to flat results."""
    specs = [
        tf.TensorSpec(array.shape, array.dtype, f"input_{index}")
        for index, array in enumerate(call.inputs)
    ]
    function = tf.function(
        lambda *inputs: call.results(call.bind(model, inputs)()),
        jit_compile=jit_compile,
        autograph=False,
    )
    return function.get_concrete_function(*specs)


def runner(model: Any, call: Call, *, jit_compile: bool) -> Callable[[], list[NDArray[Any]]]:
    """Makes the call from NumPy to NumPy."""
    function = with_fixed_shapes(model, call, jit_compile=jit_compile)
    return lambda: [each.numpy() for each in function(*map(tf.constant, call.inputs))]
