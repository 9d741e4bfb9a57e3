"""Finds the ranges of a model's activations, by running it on the user's data."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from iree.compiler import ir
from numpy.typing import NDArray

from tf2iree.artifact.description import FunctionDescription
from tf2iree.backend.jobs import prepare_job
from tf2iree.backend.targets import TargetOptions
from tf2iree.errors import Error, InvalidTypeError, InvalidValueError
from tf2iree.framework.instruments import announce
from tf2iree.framework.manager import PassManager
from tf2iree.mlir import ops
from tf2iree.passes.optimize.quantization.ranges import Seen
from tf2iree.passes.optimize.record_ranges import READER
from tf2iree.pipelines.default import fit_to_target
from tf2iree.runtime import npz
from tf2iree.runtime.calls import Call, select_function
from tf2iree.runtime.model import Model
from tf2iree.runtime.vmfb import Vmfb

Calibration: TypeAlias = Mapping[str, Iterable[tuple[Any, ...] | Mapping[str, Any]]]
Traces: TypeAlias = Sequence[FunctionDescription]
Given: TypeAlias = tuple[Any, ...] | Mapping[str, Any] | Callable[[Traces], Call]
"""A call. The command line cannot arrange its files as one until it knows the function."""

_QUANTIZE = "quantize-activations"
_FORM = (
    "calibration gives each function a list of calls, each a tuple of arguments or a dict of "
    "keyword arguments: write {'serve': [(x,)]}"
)


def checked_calls(calibration: object) -> dict[str, list[Given]]:
    """Refuses what can be seen to be wrong before anything is compiled."""
    if not isinstance(calibration, Mapping):
        raise InvalidTypeError(_FORM)
    if not all(isinstance(each, Iterable) for each in calibration.values()):
        raise InvalidTypeError(_FORM)
    calls = {name: list(each) for name, each in calibration.items()}
    if not any(calls.values()):
        raise InvalidValueError("the calibration set is empty; give some calls, or leave it out")
    for name, given in calls.items():
        for number, call in enumerate(given):
            if not isinstance(call, tuple | Mapping) and not callable(call):
                raise InvalidTypeError(_FORM)
            _check_finite(_leaves(call), _label(name, number))
    return calls


@contextmanager
def calibrated(
    module: ir.Module, managers: Sequence[PassManager], calls: Mapping[str, list[Given]]
) -> Iterator[None]:
    """Gives the pipelines the ranges of the module's activations, in a file that lasts so long.

    A target that rounds no activation has no use for the calls, but they are checked.
    """
    announce(managers[0].instruments, "calibrate")
    rounding = [each for each in managers if _QUANTIZE in each]
    ranges = measure_ranges(_recording(module, [*rounding, *managers][0]), calls)
    del module
    with tempfile.TemporaryDirectory() as folder:
        npz.write_npz(file := Path(folder, "ranges.npz"), ranges)
        for each in rounding:
            each.configure(_QUANTIZE, ranges=str(file))
        yield


def _recording(module: ir.Module, manager: PassManager) -> bytes:
    """Compiles the model in `float32` for this machine, so that it notes its layers' ranges."""
    steps = PassManager([each for each in manager if each.name != _QUANTIZE])
    fit_to_target(steps.replace("compress-weights", "record-ranges"), TargetOptions())
    with prepare_job(ops.clone_module(module), steps, TargetOptions()) as job:
        return job.run()


def measure_ranges(artifact: bytes, calls: Mapping[str, list[Given]]) -> dict[str, NDArray[Any]]:
    """Runs a model that `record-ranges` has seen, and gives what each layer's `Seen` has."""
    vmfb = Vmfb(artifact)
    functions = [each for each in vmfb.describe().functions if each.name != READER]
    model, ranges, has_data = Model(vmfb, None, None), dict[str, Seen](), False
    for name, given in calls.items():
        traces = select_function(functions, name or None)
        for number, each in enumerate(given):
            try:
                call = _call(traces, each)
                _check_finite(call.inputs, "it")
                call.bind(model)()
            except Error as error:
                error.args = (f"{_label(name, number)} does not fit the model: {error}",)
                raise
            has_data |= not call.inputs or any(x.size for x in call.inputs)
            for key, ends in model[READER]().items():
                _widen(ranges, key.partition("/")[0], Seen(*ends), _label(name, number))
    if not has_data:
        raise InvalidValueError("the calibration set is empty: its arrays have no elements")
    return {name: np.stack(seen) for name, seen in ranges.items()}


def _widen(ranges: dict[str, Seen], name: str, seen: Seen, label: str) -> None:
    if not seen.pixels.any():  # The layer has not run.
        return
    if not np.isfinite(seen).all():
        raise InvalidValueError(f"{label} makes the model compute NaN or infinity")
    ranges[name] = ranges[name] | seen if name in ranges else seen


def _call(traces: Traces, given: Given) -> Call:
    if isinstance(given, Mapping):
        return Call.of(traces, (), given)
    return Call.of(traces, given, {}) if isinstance(given, tuple) else given(traces)


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, Mapping | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _leaves(item)
    elif isinstance(value, np.ndarray):
        yield value


def _check_finite(arrays: Iterable[NDArray[Any]], label: str) -> None:
    if any(x.dtype.kind in "fV" and not np.isfinite(x).all() for x in arrays):
        raise InvalidValueError(f"{label} has NaN or infinity, which leaves no range")


def _label(name: str, number: int) -> str:
    return f"calibration call {number + 1}{f' of {name!r}' if name else ''}"
