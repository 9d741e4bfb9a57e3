"""The vocabulary of the table of op cases. Each file in `families/` has a list named `CASES`.

A case states no expected values: TensorFlow gives them. It runs with known sizes, with unknown
sizes, and with its inputs as constants, which tests the folding.
"""

import importlib
import inspect
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import op_def_registry

from tf2iree.support.dtypes import as_array

VARIANTS = ("known", "unknown", "constant")
SPECIALS = np.float32([np.nan, np.inf, -np.inf, 0.0, -0.0, 1.0, -1.0, 1.5, -2.0])


@dataclass(frozen=True)
class Case:
    name: str
    function: Callable
    inputs: tuple
    variants: tuple = VARIANTS
    unknown_axes: tuple | None = None
    """For each input, the axes that the `unknown` variant hides. By default all."""
    more_inputs: tuple = ()
    """Further calls. A variant makes those that fit its signature."""
    failing_inputs: tuple = ()
    """Calls that TensorFlow fails at run time, and so must we."""
    reference: Callable | None = None
    """What TensorFlow runs instead, for an op that has no CPU kernel."""
    rtol: float | None = None
    atol: float | None = None

    def only(self, *variants):
        return replace(self, variants=variants)

    def hiding(self, *axes_of_each_input):
        return replace(self, unknown_axes=axes_of_each_input)

    def also(self, *inputs):
        return replace(self, more_inputs=(*self.more_inputs, _arrays(inputs)))

    def fails_on(self, *inputs):
        return replace(self, failing_inputs=(*self.failing_inputs, _arrays(inputs)))

    def like(self, reference):
        return replace(self, reference=reference)

    def within(self, *, rtol=None, atol=None, because):
        """Other tolerances than the dtype's own. They need a reason."""
        assert because
        return replace(self, rtol=rtol, atol=atol)


@dataclass(frozen=True)
class Fixed:
    value: object


def fixed(value):
    """Marks an operand of `op` that is a constant of the graph, such as an axis."""
    return Fixed(value)


def graph(name, function, *inputs):
    """A case that runs any TensorFlow code."""
    return Case(name, function, _arrays(inputs))


def op(op_type, *operands, **attributes):
    """A case that runs one op. Operands are in the op's order; a tuple is a list of tensors."""
    parameters = inspect.signature(getattr(tf.raw_ops, op_type)).parameters
    names = list(parameters)[: len(op_def_registry.get(op_type).input_arg)]
    leaves = [x for each in operands for x in (each if isinstance(each, tuple) else (each,))]

    def function(*inputs):
        given = iter(inputs)

        def fill(operand):
            if isinstance(operand, tuple):
                return [fill(item) for item in operand]
            return operand.value if isinstance(operand, Fixed) else next(given)

        arguments = dict(zip(names, map(fill, operands), strict=True))
        result = getattr(tf.raw_ops, op_type)(**arguments, **attributes)
        return list(result) if isinstance(result, tuple) else result

    return graph(op_type, function, *(x for x in leaves if not isinstance(x, Fixed)))


def without_folding(*cases):
    """For a family whose rules do the same with constants as with other known sizes."""
    return [case.only(*(each for each in case.variants if each != "constant")) for case in cases]


def _arrays(values):
    """Python numbers and lists become `float32` and `int32`, as in TensorFlow."""
    tensors = (x if hasattr(x, "dtype") else tf.constant(x) for x in values)
    return tuple(as_array(x) for x in tensors)


class Random:
    """Seeded inputs. Each family has its own, so that a new case changes no other family."""

    def __init__(self):
        self.generator = np.random.default_rng(0)

    def normal(self, *shape, dtype=np.float32):
        parts = self.generator.standard_normal((2, *shape))
        return (parts[0] + 1j * parts[1] if np.dtype(dtype).kind == "c" else parts[0]).astype(dtype)

    def uniform(self, low, high, *shape, dtype=np.float32):
        return np.asarray(self.generator.uniform(low, high, shape)).astype(dtype)

    def integers(self, low, high, *shape, dtype=np.int32):
        return np.asarray(self.generator.integers(low, high, shape, dtype=dtype))

    def bools(self, *shape):
        return np.asarray(self.generator.random(shape) < 0.5)


def families():
    """The cases of each family, by its name."""
    modules = pkgutil.iter_modules([str(Path(__file__).parent / "families")])
    return {
        each.name: importlib.import_module(f"{__package__}.families.{each.name}").CASES
        for each in modules
    }
