"""`tf2iree.verify`: runs a compiled model beside TensorFlow."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

from tf2iree.artifact.description import FunctionDescription
from tf2iree.errors import InvalidTypeError, InvalidValueError
from tf2iree.framework.manager import PassManager
from tf2iree.framework.resolution import Steps
from tf2iree.runtime.calls import Call, select_function
from tf2iree.runtime.program import Source
from tf2iree.tools.verification.checking import Ends, check_all, open_pair
from tf2iree.tools.verification.report import Verification

Inputs = Mapping[str, Sequence[tuple[Any, ...] | Mapping[str, Any]]]


def verify(
    model: object,
    artifact: Source | None = None,
    *,
    inputs: Inputs | None = None,
    tags: Sequence[str] | None = None,
    tolerance: float | None = None,
    pipeline: PassManager | Steps | None = None,
) -> Verification:
    """Calls a compiled model beside TensorFlow, and compares results and variables after each call.

    Args:
        model: What `tf2iree.compile` was given. TensorFlow runs a copy of it.
        artifact: The `.vmfb`, as a path or as bytes. By default, the model is compiled for the CPU.
            If it was compiled with `inputs` or `outputs`, TensorFlow runs the same part.
        inputs: For each function's name, the calls to make: a tuple of arguments, or a dict of
            keyword arguments. By default, every export gets generated inputs of three sizes.
        tags: The graph to take from a SavedModel that has several.
        tolerance: The largest error to accept, as a fraction of TensorFlow's largest value. By
            default it depends on the dtype, and is 5e-4 for `float32`. It is larger
            for an artifact of [low precision](small-models.md#judging-it).
        pipeline: What the model is compiled with, or the artifact was, in place of `tf-to-iree`.
    """
    if tolerance is not None and not (isinstance(tolerance, Real) and tolerance >= 0):
        raise InvalidValueError(f"tolerance must be a number of 0 or more, not {tolerance!r}")
    if inputs is not None:
        _check_form(inputs)
    pair = open_pair(model, artifact, tags, tolerance, pipeline, Ends())
    if inputs is None:
        return check_all(pair, pair.functions)
    given = [(select_function(pair.functions, name), calls) for name, calls in inputs.items()]
    return check_all(pair, [_call(traces, each) for traces, calls in given for each in calls])


def _check_form(inputs: object) -> None:
    def is_calls(calls: object) -> bool:
        return isinstance(calls, list) and all(isinstance(each, tuple | Mapping) for each in calls)

    if not isinstance(inputs, Mapping) or not all(map(is_calls, inputs.values())):
        raise InvalidTypeError(
            "inputs gives each function a list of calls, each a tuple of arguments or a dict of "
            "keyword arguments: write {'serve': [(x,)]}"
        )
    if not any(inputs.values()):
        raise InvalidValueError("there are no calls to check")


def _call(
    traces: Sequence[FunctionDescription], given: tuple[Any, ...] | Mapping[str, Any]
) -> Call:
    return Call.of(traces, (), given) if isinstance(given, Mapping) else Call.of(traces, given, {})
