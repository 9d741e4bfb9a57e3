"""Compiles many graphs at once, and compares each call with TensorFlow's."""

import contextlib
import functools
import re
import tempfile
import warnings

import numpy as np
import tensorflow as tf

import tf2iree

from .graph import OBJECTIONS
from .reducing import reduced

OUTLIERS = (1e9, -1e30, np.nan)


def faults(graphs, forms, *, reduces=True):
    """Yields a report for each graph that we get wrong, in each form."""
    oracles = {graph.name: Oracle(graph) for graph in graphs}
    modules = {name: oracle.graph.module for name, oracle in oracles.items()}
    for form, name, outcome in _compiled(modules, forms):
        graph = oracles[name].graph
        if fault := outcome if isinstance(outcome, str) else _fault(oracles[name], outcome):
            specs = [f"{spec.dtype.name}{spec.shape.as_list()}" for spec in graph.signature]
            if reduces:
                fault += f"\n{reduced(graph, form)}"
            yield f"# {name}, {form.name}: {', '.join(specs)}\n{graph.source}\n{fault}\n"


def _compiled(modules, forms):
    """Yields each form and name, with the loaded models or with the reason that there are none."""
    root = tf.Module()
    for name, module in modules.items():
        setattr(root, name, module)
    with tempfile.TemporaryDirectory() as folder:
        tf.saved_model.save(root, folder, signatures={})
        for form in forms:
            try:
                outcomes = _outcomes(folder, list(modules), form)
            except tf2iree.Error as error:
                yield from _bisected(modules, form, error)
            else:
                yield from ((form, name, outcome) for name, outcome in outcomes.items())


def _outcomes(folder, names, form):
    with warnings.catch_warnings(record=True) as skipped:
        warnings.simplefilter("always")
        artifact = tf2iree.compile(folder, **form.options)
    models = {threads: artifact.load(threads=threads) for threads in form.threads}
    refusals = [str(each.message) for each in skipped]
    return {
        name: next((each for each in refusals if f"'{name}.run'" in each), models) for name in names
    }


def _bisected(modules, form, error):
    """A crash may name no graph, and then halving finds it."""
    names = list(modules)
    if len(names) == 1:
        yield form, names[0], str(error)
        return
    blamed = [[name] for name in names if re.search(rf"{name}\b", str(error))]
    rest = [name for name in names if [name] not in blamed]
    parts = filter(None, [*blamed, rest] if blamed else [names[::2], names[1::2]])
    found = [each for part in parts for each in _compiled({n: modules[n] for n in part}, [form])]
    yield from found
    if not any(isinstance(outcome, str) for _, _, outcome in found):
        yield form, names[0], f"Only in one model with {', '.join(names[1:])}: {error}"


class Oracle:
    """TensorFlow's results for each call of a graph, or the error that it raises."""

    def __init__(self, graph):
        self.graph = graph

    @functools.cached_property
    def eager(self):
        return self._results(*self.graph.instantiate())

    @functools.cached_property
    def traced(self):
        with _without_grappler():
            return self._traced_results()

    @functools.cached_property
    def optimized(self):
        """As a loaded model runs: an op that only a loop's dead ops need cannot fail."""
        return self._traced_results()

    def _traced_results(self):
        function, variables = self.graph.instantiate()
        traced = tf.function(function, input_signature=self.graph.signature, autograph=False)
        return self._results(traced, variables)

    def _results(self, function, variables):
        """Each call as its inputs, its results, and for each result which elements count."""
        calls = [(inputs, _run(function, variables, inputs), None) for inputs in self.graph.calls]
        if self.graph.outlier is None:
            return calls
        (first, *others), clean, _ = calls[0]
        spoiled = [[_with(first, self.graph.outlier, value), *others] for value in OUTLIERS]
        results = [_run(function, variables, inputs) for inputs in spoiled]
        unmoved = [np.all([x == each[n] for each in results], 0) for n, x in enumerate(clean)]
        return calls + [(inputs, clean, unmoved) for inputs in spoiled]


@contextlib.contextmanager
def _without_grappler():
    """It can empty a list that nested loops fill."""
    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
    try:
        yield
    finally:
        tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": False})


def _with(array, position, value):
    changed = array.copy()
    changed.flat[position] = value
    return changed


def _run(function, variables, inputs):
    before = [variable.read_value() for variable in variables]
    try:
        return [x.numpy() for x in function(*map(tf.constant, inputs))]
    except OBJECTIONS as error:
        for variable, value in zip(variables, before, strict=True):
            variable.assign(value)  # Our failed calls change nothing.
        return error


def _fault(oracle, models):
    """Eager execution is quick. Where a trace does otherwise, as in `map_fn`, that is right too."""
    for threads, model in models.items():
        ours = model[f"{oracle.graph.name}.run"]
        fault = _difference(oracle.graph, ours, oracle.eager)
        if fault and not _agrees_with_a_trace(oracle, model, ours):
            return f"With threads={threads} and {fault}"
    return ""


def _agrees_with_a_trace(oracle, model, ours):
    for kind in ("traced", "optimized"):
        model.variables.reset()
        if not _difference(oracle.graph, ours, getattr(oracle, kind)):
            return True
    return False


def _difference(graph, ours, calls):
    for inputs, expected, masks in calls:
        call = f"{', '.join(str(list(x.shape) or x) for x in inputs)}:"
        try:
            actual = ours(*inputs)
        except tf2iree.Error as error:
            if isinstance(expected, Exception):
                continue
            return f"{call} we fail: {error}"
        if isinstance(expected, Exception):
            if all(x.size for x in inputs) and not graph.has_empty_values:
                return f"{call} only TensorFlow fails: {expected}"
            return ""  # Many of its kernels refuse empty tensors. Our variables may differ now.
        if graph.may_overflow and not all(np.isfinite(each).all() for each in expected):
            continue
        for n, (got, wanted) in enumerate(zip(actual, expected, strict=True)):
            counted = True if masks is None else masks[n]
            if detail := _mismatch(np.asarray(got), np.asarray(wanted), counted, graph):
                return f"{call} {'beside an outlier, ' if masks else ''}result {n}: {detail}"
    return ""


def _mismatch(actual, expected, counted, graph):
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"{actual.dtype}{actual.shape} is not {expected.dtype}{expected.shape}"
    if expected.dtype.kind in "biu":
        is_right = actual == expected
    else:
        wide = expected.astype(np.complex128)
        scale = np.abs(wide[np.isfinite(wide)]).max(initial=graph.least_scale)
        noise = graph.noise if expected.dtype == "f8" else max(graph.noise, 1e-6)
        is_right = np.isclose(actual.astype(wide.dtype), wide, 0, noise * scale, equal_nan=True)
    is_wrong = ~is_right & counted
    if not is_wrong.any():
        return ""
    return f"{actual[is_wrong][:4]} is not {expected[is_wrong][:4]} ({is_wrong.sum()} differ)"
