"""A program under construction. Each line runs in TensorFlow as it is written."""

import contextlib
import math
import random
import textwrap
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from .. import prelude
from ..graph import Graph

MOST_ELEMENTS = 600_000
MOST_EXACT_BITS = 18
"""Sums are exact up to 24 bits. The rest is room for the other calls' data."""


@dataclass(frozen=True)
class Value:
    name: str
    tensor: tf.Tensor
    """What it holds in the first call."""
    is_exact: bool
    """No order of summing could change it."""

    def __str__(self):
        return self.name

    @property
    def shape(self):
        return self.tensor.shape.as_list()

    @property
    def rank(self):
        return len(self.shape)

    @property
    def width(self):
        return self.shape[-1]

    @property
    def peak(self):
        return float(np.abs(self.tensor.numpy()).max(initial=0))

    @property
    def fits_exactly(self):
        """Whether all its elements are multiples of one small fraction of the largest."""
        _, exponent = math.frexp(self.peak)
        scaled = np.ldexp(self.tensor.numpy().astype(np.float64), MOST_EXACT_BITS - exponent)
        return self.peak < 2**15 and bool((scaled == np.rint(scaled)).all())


@dataclass(frozen=True, eq=False)
class Unknown:
    """A size that changes between calls. The first call has this one."""

    first: int


@dataclass(frozen=True)
class Motif:
    write: Callable
    """Takes the program and an operand, and gives the result."""
    shape: Callable
    """Takes the program, and gives the shape of an operand that suits the motif."""
    ranks: range

    def follows(self, x):
        return x.rank in self.ranks and 0 < math.prod(x.shape) < 40_000 and x.width <= 200


def motif(motifs, shape, ranks, weight=1):
    """Adds the function to a list of motifs."""

    def register(write):
        motifs.extend([Motif(write, shape, ranks)] * weight)
        return write

    return register


class Program:
    """Its data is of one kind: small integers, trained weights, or those at extreme magnitudes."""

    def __init__(self, seed, attempt):
        self.seed, self.random = seed, random.Random(f"fusions {seed} {attempt}")
        self.choice = self.random.choice
        self.kind = self.choice(
            ["integers", "integers", "trained", "trained", "trained", "extreme"]
        )
        self.is_static = self.chance(0.4)
        self.is_jumpy = False
        """A small change of the input may change a result by any amount."""
        self.has_empty_values = False
        self.values, self.results = [], []
        self._names = {**vars(prelude), "n": tf.constant(2)}
        self._inputs, self._declarations, self._lines = {}, [], []
        self._shapes, self._weights = {}, {}
        self._is_rounded = self._has_state = False

    def chance(self, probability):
        return self.random.random() < probability

    @property
    def count(self):
        """A scalar argument, from 0 to 3."""
        return "n"

    def size(self, *choices, unknown=0.6):
        size = self.choice(choices)
        return Unknown(size) if not self.is_static and self.chance(unknown) else size

    def input(self, *shape):
        name = f"x{len(self._inputs)}"
        self._inputs[name] = self._shapes[name] = shape
        array = self._data(
            [getattr(size, "first", size) for size in shape], is_first=not self.values
        )
        self._names[name] = tf.constant(array)
        self.values.append(Value(name, self._names[name], self.kind == "integers"))
        return self.values[-1]

    def declared_shape(self, x):
        """An input's shape with its unknown sizes; for another value, `None`."""
        return self._shapes.get(x.name)

    def weights(self, *shape, fan_in=None):
        """Mostly a new constant. It may be one that is in use already, or no constant at all."""
        if shape in self._weights and self.chance(0.3):
            return self._weights[shape]
        if self.kind == "integers":
            low, high = self.choice([(-2, 2), (-2, 2), (0, 1), (1, 1)])
            text = f"integers({self._seed()}, {list(shape)}, {low}, {high})"
        else:
            scale = max(fan_in or math.prod(shape[:-1]), 1) ** -0.5
            text = f"trained({self._seed()}, {list(shape)}, {scale:.3})"
        name = self.declare(text)
        if self.chance(0.08):
            name = (
                f"({name} * tf.cast({self.count} + 1 > 0, tf.float32))"  # Known only at run time.
            )
        self._weights[shape] = f"tf.convert_to_tensor({name})"
        return self._weights[shape]

    def variable(self, shape):
        self._has_state = True
        return self.declare(f"tf.Variable(integers({self._seed()}, {list(shape)}))")

    def declare(self, text):
        name = f"w{len(self._declarations)}"
        self._declarations.append(f"{name} = {text}")
        exec(self._declarations[-1], self._names)
        return name

    def let(self, text, *operands, rounds=False):
        """Names an expression of these operands. Now and then it becomes a result too."""
        name = f"v{len(self.values)}"
        self.run(f"{name} = {text}")
        tensor = tf.convert_to_tensor(self._names[name])
        if math.prod(tensor.shape) > MOST_ELEMENTS or not tensor.shape.rank:
            raise ValueError("it has no use as an operand")
        value = Value(name, tensor, False)
        is_exact = not rounds and all(x.is_exact for x in operands) and value.fits_exactly
        self._is_rounded |= not is_exact
        self.values.append(value := Value(name, tensor, is_exact))
        if self.chance(0.08):
            self.results.append(value)
        return value

    def run(self, statement):
        exec(statement, self._names)
        self._lines.append(statement)

    def tame(self, x):
        """Scales a large value down, ahead of an op that would magnify its rounding errors."""
        if self.kind == "extreme" or x.peak <= 8:
            return x
        return self.let(f"{x} * 2.0 ** -{math.ceil(math.log2(x.peak / 4))}", x)

    @contextlib.contextmanager
    def function(self, name):
        """The lines that are written meanwhile become a function, of what is put in the list."""
        lines, values, results, returned = self._lines, list(self.values), self.results, []
        self._lines, self.results = [], []
        yield returned
        body = "\n".join([*self._lines, f"return [{', '.join(map(str, returned))}]"])
        hidden = [Value("hidden", None, False)] * (len(self.values) - len(values))
        self._lines, self.values, self.results = lines, values + hidden, results
        self.run(f"def {name}():\n{textwrap.indent(body, '    ')}")

    def alike(self, x):
        """An earlier value that has the same shape in the first call, which may be `x`."""
        visible = (each for each in self.values if each.tensor is not None)
        return self.choice([each for each in visible if each.shape == x.shape] or [x])

    def graph(self, last):
        results = ", ".join(map(str, [last, *self.results]))
        body = textwrap.indent("\n".join([*self._lines, f"return [{results}]"]), "    ")
        source = [*self._declarations, f"def graph({', '.join(self._inputs)}, n):", body]
        signature = [
            tf.TensorSpec([None if isinstance(size, Unknown) else size for size in shape])
            for shape in self._inputs.values()
        ]
        first = [self._names[name].numpy() for name in self._inputs]
        can_take_outlier = first[0].size and not self.is_jumpy and not self._has_state
        return Graph(
            f"fusion_{self.seed}",
            "\n".join(source),
            [*signature, tf.TensorSpec([], tf.int32)],
            [[*first, np.int32(2)], *map(self._other_call, (0, 1, 3))],
            noise=2e-4 if self._is_rounded else 0,
            least_scale=1e-30 if self.kind == "extreme" else 1,
            outlier=self.random.randrange(first[0].size) if can_take_outlier else None,
            may_overflow=self.kind == "extreme",
            has_empty_values=self.has_empty_values,
        )

    def _other_call(self, count):
        sizes = {}

        def size_of(size):
            if not isinstance(size, Unknown):
                return size
            near = [size.first, size.first + 1, max(size.first - 3, 2), size.first + 5]
            return sizes.setdefault(size, self.choice([0, 1, 1, *near, *near]))

        shapes = [list(map(size_of, shape)) for shape in self._inputs.values()]
        arrays = [self._data(shape, is_first=n == 0) for n, shape in enumerate(shapes)]
        return [*arrays, np.int32(count)]

    def _data(self, shape, *, is_first):
        if self.kind == "integers":
            array = prelude.integers(self._seed(), shape, *self.choice([(-3, 3), (0, 1), (1, 1)]))
        else:
            is_extreme = self.kind == "extreme" and is_first
            scale = self.choice([1e-12, 1e12, 1e-6]) if is_extreme else 1
            array = prelude.trained(self._seed(), shape, scale)
        if len(shape) > 2 and self.chance(0.25):  # A mask, or the black border of a picture.
            array[:, : shape[1] // 2] = 0
        return array

    def _seed(self):
        return self.random.randrange(10_000)
