"""Compiles many graphs at once, and compares each call with TensorFlow's."""

import re
import warnings

import numpy as np
import tensorflow as tf

import tf2iree

from .generator import OBJECTIONS


def faults(graphs, **options):
    """Yields a report for each graph that we get wrong. The options are `compile`'s."""
    named = {graph.name: graph for graph in graphs}
    for name, outcome in _compiled({name: each.module for name, each in named.items()}, options):
        graph = named[name]
        if fault := outcome if isinstance(outcome, str) else _fault(graph, outcome):
            specs = [f"{spec.dtype.name}{spec.shape.as_list()}" for spec in graph.signature]
            yield f"# {name}: {', '.join(specs)}\n{graph.source}\n{fault}\n"


def _compiled(modules, options):
    """Yields each name, with its model or with the reason that there is none."""
    root = tf.Module()
    for name, module in modules.items():
        setattr(root, name, module)
    try:
        with warnings.catch_warnings(record=True) as skipped:
            warnings.simplefilter("always")
            model = tf2iree.compile(root, **options).load(threads=1)
    except tf2iree.Error as error:
        names = list(modules)
        if len(names) == 1:
            yield names[0], str(error)
            return
        # A crash names no graph, so halving finds it.
        blamed = [[name] for name in names if re.search(rf"{name}\b", str(error))]
        rest = [name for name in names if [name] not in blamed]
        for part in filter(None, [*blamed, rest] if blamed else [names[::2], names[1::2]]):
            yield from _compiled({name: modules[name] for name in part}, options)
        return
    for name in modules:
        refusals = [str(each.message) for each in skipped if f"'{name}.run'" in str(each.message)]
        yield name, refusals[0] if refusals else model


def _fault(graph, model):
    """Eager execution is quick. Where a trace does otherwise, as in `map_fn`, that is right too."""
    ours = model[f"{graph.name}.run"]
    if not (fault := _difference(graph, ours, *graph.instantiate())):
        return ""
    model.variables.reset()
    function, variables = graph.instantiate()
    traced = tf.function(function, input_signature=graph.signature, autograph=False)
    return _difference(graph, ours, traced, variables) and fault


def _difference(graph, ours, theirs, variables):
    for inputs in graph.calls:
        call = f"With {', '.join(str(list(x.shape) or x) for x in inputs)}:"
        before = [variable.read_value() for variable in variables]
        try:
            expected = [x.numpy() for x in theirs(*map(tf.constant, inputs))]
        except OBJECTIONS as error:
            expected = error
            for variable, value in zip(variables, before, strict=True):
                variable.assign(value)  # Our failed calls change nothing.
        try:
            actual = ours(*inputs)
        except tf2iree.Error as error:
            if isinstance(expected, Exception):
                continue
            return f"{call} we fail: {error}"
        if isinstance(expected, Exception):
            return f"{call} only TensorFlow fails: {expected}"
        for got, wanted in zip(actual, expected, strict=True):
            if detail := _mismatch(np.asarray(got), np.asarray(wanted), graph.noise):
                return f"{call} {detail}"
    return ""


def _mismatch(actual, expected, noise):
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"{actual.dtype}{actual.shape} is not {expected.dtype}{expected.shape}"
    if expected.dtype.kind in "biu":
        is_right = actual == expected
    else:
        wide = expected.astype(np.complex128)
        scale, noise = (
            np.abs(wide[np.isfinite(wide)]).max(initial=1),
            max(noise, 1e-6 * (expected.dtype != "f8")),
        )
        is_right = np.isclose(actual.astype(wide.dtype), wide, 0, noise * scale, equal_nan=True)
    if is_right.all():
        return ""
    return f"{actual[~is_right][:4]} is not {expected[~is_right][:4]} ({np.sum(~is_right)} differ)"
