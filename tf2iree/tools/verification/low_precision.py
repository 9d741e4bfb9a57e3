"""Judges a model that was asked to round more than TensorFlow does."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tf2iree.artifact.manifest import Rounding
from tf2iree.compilation import compile
from tf2iree.framework.manager import PassManager
from tf2iree.runtime.calls import Call
from tf2iree.support.dtypes import as_array
from tf2iree.support.quiet import silenced
from tf2iree.support.spelling import counted
from tf2iree.tf_bridge import probe
from tf2iree.tools.comparison import Difference, compare
from tf2iree.tools.verification.report import Check
from tf2iree.tools.verification.verdicts import judge

TOLERANCES = {"float16": 0.02, "bfloat16": 0.1, "int8": 0.2, "int4": 0.5}
_LAYERS = ("MatMul", "BatchMatMul", "Einsum", "Conv", "DepthwiseConv", "Gather", "ResourceGather")
_LAYERS_SHOWN = 5


def judge_rounded(
    call: Call,
    actual: Mapping[str, NDArray[Any]],
    expected: Mapping[str, NDArray[Any]],
    tolerance: float,
) -> Check:
    """Gives the check, with the error of each result and the agreement of its top class."""
    differences = {key: _compare(actual[key], expected[key], tolerance) for key in expected}
    check, lines, agreements = judge(call, differences), [], []
    for label, difference in differences.items():
        if difference.error == math.inf or (not difference.error and label.startswith("variable")):
            continue
        ours, theirs = actual[label], expected[label]
        if not _is_float(theirs):
            lines.append(f"{label}: {difference.detail}")
            continue
        line = f"{label}: largest error {difference.error:.1e}"
        line += f", root mean square {_spread(ours, theirs):.1e}"
        if theirs.ndim and theirs.shape[-1] > 1 and theirs.size:
            agrees = ours.argmax(-1) == theirs.argmax(-1)
            agreements.append(float(agrees.mean()))
            line += f"; the top class agrees in {agrees.sum()} of {counted(agrees.size, 'row')}"
        lines.append(line)
    remark = "\n".join(filter(None, [check.remark, *lines]))
    return replace(check, remark=remark, top_class_agreement=min(agreements, default=None))


def costliest_layers(
    model: Any, call: Call, rounding: Rounding, target: str, pipeline: PassManager
) -> tuple[tuple[str, float], ...]:
    """The layers over which the relative error grows most, each with that growth."""
    try:
        with silenced():
            layers = probe.Probe(model, call, _LAYERS)
            artifact = compile(
                layers.module,
                target,
                exported_names=[probe.EXPORT],
                weights=rounding.weights,
                precision=rounding.precision,
                keep_float32=rounding.kept,
                pipeline=pipeline,
            )
            actual = artifact.load()[probe.EXPORT](*call.inputs)
            errors = list(map(_spread, map(as_array, actual), layers.run()))
    except Exception:  # The results are judged all the same. Not every graph can be copied.
        return ()
    growths = [
        (
            layers.labels[result],
            errors[result] ** 2 - (0 if source is None else errors[source] ** 2),
        )
        for result, source in layers.inputs_of_chosen.items()
    ]
    growths = sorted((each for each in growths if each[1] > 1e-10), key=lambda each: -each[1])
    return tuple((label, math.sqrt(growth)) for label, growth in growths[:_LAYERS_SHOWN])


def _compare(actual: NDArray[Any], expected: NDArray[Any], tolerance: float) -> Difference:
    """A near tie may turn a class or a token, so that share of the discrete values may differ."""
    difference = compare(actual, expected, tolerance)
    if _is_float(expected) or difference.error == math.inf:
        return difference
    wrong, size = int(np.sum(actual != expected)), max(expected.size, 1)
    detail = f"{wrong} of {counted(expected.size, 'value')} differ"
    return Difference(wrong / size, math.ceil(tolerance * size) / size, detail)


def _spread(actual: NDArray[Any], expected: NDArray[Any]) -> float:
    """The root mean square of the errors, over that of the expected values."""
    is_finite = np.isfinite(expected) & np.isfinite(actual)
    ours, theirs = (each[is_finite].astype(np.complex128) for each in (actual, expected))
    return float(np.linalg.norm(ours - theirs) / max(float(np.linalg.norm(theirs)), 1e-30))


def _is_float(x: NDArray[Any]) -> bool:
    return x.dtype.kind in "fcV"
