"""A random graph: Python source that calls TensorFlow, and the inputs to try it on."""

import functools
import itertools
from dataclasses import dataclass

import tensorflow as tf

from . import prelude

OBJECTIONS = (tf.errors.OpError, ValueError, TypeError, LookupError, AttributeError, OverflowError)
"""How TensorFlow, or a step, says that it cannot take an operand."""


@dataclass(frozen=True)
class Graph:
    name: str
    source: str
    signature: list
    calls: list
    """The inputs of each call. TensorFlow takes the first, and may refuse the others."""
    noise: float
    """How far a result may be from TensorFlow's, as a fraction of its largest element."""
    least_scale: float = 1
    """Stands in for the largest element of a result that is smaller."""
    outlier: int | None = None
    """An element of the first input. Results that do not depend on it must survive a huge value."""
    has_empty_values: bool = False
    """A branch or a loop may hand on an empty tensor, whatever the inputs are."""
    may_overflow: bool = False
    """The order of a sum then decides between infinity and NaN, so such a call is not compared."""

    def instantiate(self):
        """The Python function, and variables of its own."""
        names = dict(vars(prelude))
        exec(self.source, names)
        return names["graph"], [x for x in names.values() if isinstance(x, tf.Variable)]

    @functools.cached_property
    def module(self):
        module = tf.Module()
        function, module.state = self.instantiate()
        module.run = tf.function(function, input_signature=self.signature, autograph=False)
        module.run.get_concrete_function()
        return module


def first_that_traces(attempt):
    """Calls `attempt(0)`, `attempt(1)` and so on, until TensorFlow takes the graph."""
    for number in itertools.count():
        try:
            if (graph := attempt(number)).module:
                return graph
        except OBJECTIONS:  # Tracing is stricter than running, as about shapes that change.
            if number == 100:
                raise
    raise AssertionError
