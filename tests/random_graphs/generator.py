"""Writes a random graph as Python source, running each step in TensorFlow as it goes."""

import math
import random
import re
from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from . import prelude
from .graph import OBJECTIONS, Graph, first_that_traces
from .steps import DTYPES, LAYERS, STEPS

NOISE = {"float16": 2e-2, "bfloat16": 1e-1, "float64": 1e-10, "float32": 2e-4, "complex64": 2e-4}
"""How far a value may be from TensorFlow's, once it has been rounded in this dtype."""
MOST_ELEMENTS = 400_000


@dataclass(frozen=True)
class Value:
    name: str
    tensor: tf.Tensor
    """What it holds in the first call."""
    noise: float = 0

    def __str__(self):
        return self.name

    @property
    def shape(self):
        return self.tensor.shape.as_list()

    @property
    def dtype(self):
        return self.tensor.dtype.name

    @property
    def kind(self):
        return "f" if self.tensor.dtype.is_floating else np.dtype(self.dtype).kind


def generate(seed):
    return first_that_traces(lambda attempt: Generator(seed, attempt).graph())


class Generator:
    """Its properties make random choices that suit the operand of the current step."""

    def __init__(self, seed, attempt):
        self.seed, self.random = seed, random.Random(f"{seed} {attempt}")
        self.choice = self.random.choice
        self.is_network = self.random.random() < 0.4
        self.names = dict(vars(prelude))
        self.values, self.declarations, self.used = [], [], []
        self.operand, self.step, self.depth = None, None, 0

    def graph(self):
        signature, calls = self._inputs()
        parameters, lines, unused = ", ".join(map(str, self.values)), [], []
        for _ in range(self.random.randint(2, 5) + self.is_network):
            x = self.values[-1] if unused and self.random.random() < 0.85 else self.values[0]
            self.used = [x]
            text, tensor, noise = self._expression(x)
            self.values.append(new := Value(f"v{len(lines)}", tensor, noise))
            self.names[new.name] = tensor
            lines.append(f"    {new} = {text}")
            unused = [each for each in unused if not re.search(rf"\b{each}\b", text)] + [new]
        body = [f"def graph({parameters}):", *lines, f"    return [{', '.join(map(str, unused))}]"]
        used = [line for line in self.declarations if line.split()[0] in "".join(lines)]
        noise = max(value.noise for value in self.values)
        return Graph(f"seed_{self.seed}", "\n".join(used + body), signature, calls, noise)

    def _shape(self):
        if not self.is_network:
            rank = self.choice([0, 1, 2, 2, 2, 3, 3, 4])
            return self.random.choices([0, *[1, 2, 3, 4, 6, 9] * 8], k=rank)
        space = self.random.choices([1, 4, 7, 9, 14, 23, 33], k=self.choice([0, 1, 1, 2, 2, 2]))
        return [self.choice([1, 2, 3, 7]), *space, self.choice([1, 3, 8, 20, 32, 64, 70])]

    def _inputs(self):
        """Their axes share sizes, so that they mostly broadcast."""
        dtype, is_static = "float32" if self.is_network else self.dtype, self.random.random() < 0.3
        shape = self._shape()
        chances = [0.6] * (len(shape) - 1) + [0.2 * (not self.is_network)] * bool(shape)
        unknown = {
            n for n, chance in enumerate(chances) if not is_static and self.random.random() < chance
        }
        every = list(range(len(shape)))
        fewer = [
            n if self.random.random() < 0.8 else None for n in every[self.choice([0, 0, 1, 2]) :]
        ]
        inputs = [(every, dtype), (fewer, dtype), ([], "int32")]
        signature = [
            tf.TensorSpec([1 if n is None else None if n in unknown else shape[n] for n in axes], t)
            for axes, t in inputs
        ]
        calls = []
        for call in range(4):
            sizes = [
                self.choice([0, 1, 1, 2, 3, 5, 9]) if call and n in unknown else size
                for n, size in enumerate(shape)
            ]

            def size_of(n, sizes=sizes, call=call):
                stretches = call == 3 and n in unknown and self.flag
                return 1 if n is None or stretches else sizes[n]

            shapes = [(list(map(size_of, axes)), t) for axes, t in inputs[:2]]
            arrays = [prelude.values(self._seed(), *each) for each in shapes]
            calls.append([*arrays, np.int32((2, 0, 1, 3)[call])])
        self.values = [Value(n, tf.constant(x)) for n, x in zip("xyn", calls[0], strict=True)]
        self.names.update({value.name: value.tensor for value in self.values})
        return signature, calls

    def _expression(self, x, keeps_type=False):
        """The text of a step that TensorFlow can run, its result, and the noise in that."""
        fitting = [
            step
            for step in (LAYERS if self.is_network else STEPS)
            if x.kind in step.kinds and len(x.shape) in step.ranks and not (step.jumps and x.noise)
        ]
        around, used = (self.operand, self.step), self.used
        while True:
            self.operand, self.step, self.used = x, self.choice(fitting), [x]
            try:
                text = self.step.write(self, x)
                tensor = tf.convert_to_tensor(eval(text, self.names))
            except OBJECTIONS:
                continue
            is_alike = (tensor.dtype, tensor.shape.rank) == (x.tensor.dtype, len(x.shape))
            is_small = tensor.shape.num_elements() <= MOST_ELEMENTS and tensor.shape.rank < 6
            if is_small and (is_alike or not keeps_type):
                break
        noise = max(each.noise for each in self.used)
        if self.step.rounds or not _is_exact(tensor):
            noise = max(noise, NOISE.get(x.dtype, 0), NOISE.get(tensor.dtype.name, 0))
        (self.operand, self.step), self.used = around, [*used, Value("", tensor, noise)]
        return text, tensor, noise

    def _seed(self):
        return self.random.randrange(1000)

    def _declare(self, text):
        name = f"w{len(self.declarations):02}"
        self.declarations.append(f"{name} = {text}")
        exec(self.declarations[-1], self.names)
        # Later calls see what earlier ones have stored.
        self.used.append(Value(name, None, NOISE.get(self.operand.dtype, 0)))
        return name

    def weights(self, *shape):
        scale = 2.0 ** -(math.prod(shape[:-1]).bit_length() // 2 + 1)  # Keeps results near 1.
        return f"constant({self._seed()}, {list(shape)}, '{self.operand.dtype}', {scale})"

    @property
    def inner(self):
        if self.depth >= 2:
            return str(self.operand)
        self.depth += 1
        try:
            return self._expression(self.operand, keeps_type=True)[0]
        finally:
            self.depth -= 1

    @property
    def other(self):
        """A value of the operand's dtype."""
        x = self.operand
        alike = [v for v in self.values if v.dtype == x.dtype and not (self.step.jumps and v.noise)]
        if not alike or self.random.random() < 0.25:
            return self.weights(*x.shape[len(x.shape) - self.choice([0, 1]) :])
        self.used.append(self.choice(alike))
        return self.used[-1]

    @property
    def variable(self):
        x = self.operand
        return self._declare(f"tf.Variable(values({self._seed()}, {x.shape}, '{x.dtype}'))")

    @property
    def growing_variable(self):
        x = self.operand
        start = f"values({self._seed()}, {x.shape}, '{x.dtype}')"
        return self._declare(f"tf.Variable({start}, shape={[None] * len(x.shape)})")

    @property
    def mask(self):
        value = self.choice([v for v in self.values if not v.noise])
        return value if value.kind == "b" else f"{value} > 0"

    @property
    def predicate(self):
        on_data = f"tf.reduce_any({self.mask})"
        return self.choice(["n > 1", on_data, f"tf.size({self.operand}) > {self.choice([0, 9])}"])

    @property
    def count(self):
        return self.choice(["n", "n", self.small, f"tf.size({self.operand}) % 3"])

    @property
    def indices(self):
        return self.choice(["tf.range(n)", "n", "tf.constant([[1, 0], [0, 0]])"])

    @property
    def subscript(self):
        items = [":", ":", "1:", ":-1", "::2", "::-1", "0", "-1", "None", "n", ":n", "1:3"]
        return ", ".join(self.random.choices(items, k=self.random.randint(1, self._rank)))

    @property
    def axis(self):
        return self.random.randrange(-self._rank, self._rank) if self._rank else 0

    @property
    def axes(self):
        return self.random.sample(range(self._rank), self.random.randint(1, self._rank))

    @property
    def permutation(self):
        return self.random.sample(range(self._rank), self._rank)

    @property
    def paddings(self):
        return [self.random.choices([0, 0, 1, 2], k=2) for _ in range(self._rank)]

    @property
    def multiples(self):
        return self.random.choices([1, 1, 2, 3], k=self._rank)

    @property
    def window(self):
        return self.choice([[1, 1], [3, 3], [3, 3], [2, 2], [1, 3], [5, 2]])

    @property
    def padding(self):
        return self.choice(["'SAME'", "'VALID'"])

    @property
    def dtype(self):
        return self.choice(DTYPES)

    @property
    def small(self):
        return self.choice([1, 2, 2, 3])

    @property
    def flag(self):
        return self.random.random() < 0.5

    @property
    def _rank(self):
        return len(self.operand.shape)


def _is_exact(tensor):
    """Whether no digits can have been lost, with some to spare for the other calls."""
    if tensor.dtype.name not in NOISE:
        return True
    scaled = tensor.numpy().astype(np.complex128) * 256
    return tensor.dtype.size > 2 and bool(
        np.all((scaled == scaled.round()) & (abs(scaled) < 2**19))
    )
