"""`tf2iree.verify`: runs a compiled model beside TensorFlow."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from tf2iree.calls import Call
from tf2iree.compilation import compile
from tf2iree.description import FunctionDescription
from tf2iree.errors import InvalidTypeError, InvalidValueError
from tf2iree.frontend import import_tensorflow
from tf2iree.runtime.model import Model
from tf2iree.runtime.vmfb import Source, Vmfb
from tf2iree.sampling import Sampler
from tf2iree.spelling import not_among
from tf2iree.verification.report import Check, Verification

if TYPE_CHECKING:
    from tf2iree.verification.twins import Twins

Inputs = Mapping[str, Sequence[tuple[Any, ...] | Mapping[str, Any]]]

_ROUNDS = (Sampler(1, 16), Sampler(3, 7, has_negatives=True), Sampler(2, 33))


def verify(
    model: object,
    artifact: Source | None = None,
    *,
    inputs: Inputs | None = None,
    tags: Sequence[str] | None = None,
    tolerance: float | None = None,
) -> Verification:
    """Calls a compiled model beside TensorFlow, and compares results and variables after each call.

    Args:
        model: What `tf2iree.compile` was given. TensorFlow runs a copy of it.
        artifact: The `.vmfb`, as a path or as bytes. By default, the model is compiled for the CPU.
        inputs: For each function's name, the calls to make: a tuple of arguments, or a dict of
            keyword arguments. By default, every export gets generated inputs of three sizes.
        tags: The graph to take from a SavedModel that has several.
        tolerance: The largest error to accept, as a fraction of TensorFlow's largest value. By
            default it depends on the dtype, and is 5e-4 for `float32`.
    """
    return check_calls(
        model,
        artifact,
        None if inputs is None else lambda functions: list(_given_calls(functions, inputs)),
        tags=tags,
        tolerance=tolerance,
    )


def check_calls(
    model: object,
    artifact: Source | None,
    choose: Callable[[Sequence[FunctionDescription]], Sequence[Call | FunctionDescription]] | None,
    *,
    tags: Sequence[str] | None,
    tolerance: float | None,
) -> Verification:
    """`choose` is shown the exports. It gives calls to make, or traces to generate calls for."""
    import_tensorflow()
    from tf2iree.frontend import oracle, probe, sources
    from tf2iree.verification.twins import Twins

    with sources.graph_file(model) as file:  # A live object is saved once, for both.
        vmfb = Vmfb(compile(file, tags=tags) if artifact is None else artifact)
        theirs = oracle.load(file, tags)
    description = vmfb.describe()
    target = description.target.name if description.target else "cpu"
    twins = Twins(
        Model(vmfb, None, None),
        theirs,
        description.variables,
        tolerance,
        lambda module: compile(module, target, exported_names=[probe.EXPORT]).load(),
    )
    chosen = choose(description.functions) if choose else description.functions
    if not chosen:
        raise InvalidValueError("there are no calls to check")
    given = [twins.check(each) for each in chosen if isinstance(each, Call)]
    traces = [each for each in chosen if isinstance(each, FunctionDescription)]
    remark = "it was not found in TensorFlow's model, so only its effect on results was compared"
    unmatched = [
        Check(f"variable {name!r}", None, True, remark) for name in twins.unmatched_variables
    ]
    return Verification((*given, *_check_generated(twins, traces), *unmatched))


def _given_calls(functions: Sequence[FunctionDescription], inputs: Inputs) -> Iterator[Call]:
    for name, calls in inputs.items():
        if not (traces := [each for each in functions if each.name == name]):
            raise InvalidValueError(not_among("function", name, {each.name for each in functions}))
        if not isinstance(calls, list) or not all(isinstance(c, tuple | Mapping) for c in calls):
            raise InvalidTypeError(
                f"the inputs of {name!r} are a list of calls, each a tuple of arguments or a dict "
                f"of keyword arguments: write {{{name!r}: [(x,)]}}"
            )
        for call in calls:
            yield (
                Call.of(traces, (), call)
                if isinstance(call, Mapping)
                else Call.of(traces, call, {})
            )


def _check_generated(twins: Twins, traces: Sequence[FunctionDescription]) -> Iterator[Check]:
    """The functions take turns, so that each sees what the others did to the variables."""
    from tf2iree.frontend.oracle import RefusedError

    random = np.random.default_rng(0)
    refusals, checked = {}, set()
    for sampler in _ROUNDS:
        for trace in traces:
            for attempt in _attempts(sampler):
                try:
                    yield twins.check(attempt.call(trace, random))
                except RefusedError as error:
                    refusals[trace.name] = error
                else:
                    checked.add(trace.name)
                    break
    for name in sorted(refusals.keys() - checked):
        yield Check(name, None, False, f"not checked; give inputs of your own. {refusals[name]}")


def _attempts(sampler: Sampler) -> Iterator[Sampler]:
    """Ever tamer inputs: smaller indices, images that survive pooling, and square matrices."""
    yield sampler
    yield dataclasses.replace(sampler, integers=range(2), length=sampler.length + 64)
    yield dataclasses.replace(sampler, integers=range(1), length=sampler.batch, has_negatives=False)
