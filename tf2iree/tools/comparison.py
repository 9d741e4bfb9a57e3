"""How far a result is from TensorFlow's."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

_TOLERANCES = {"float64": 1e-9, "complex128": 1e-9, "float16": 1e-2, "bfloat16": 5e-2}
_SINGLE_PRECISION_TOLERANCE = 5e-4
_SMALLEST_SCALE = 1e-3
"""Below it, results are mostly what is left of a cancellation, whose digits mean nothing."""


@dataclass(frozen=True)
class Difference:
    error: float
    """The largest absolute error, as a fraction of TensorFlow's largest value."""
    tolerance: float
    detail: str

    @property
    def is_acceptable(self) -> bool:
        return self.error <= self.tolerance


def compare(
    actual: NDArray[Any],
    expected: NDArray[Any],
    tolerance: float | None,
    oracle: str = "TensorFlow",
) -> Difference:
    """Measures the error. Integers and booleans must be equal, and NaN and infinity in place."""
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        got, wanted = (f"{each.dtype}{list(each.shape)}" for each in (actual, expected))
        return Difference(math.inf, 0, f"it is {got}, and in {oracle} it is {wanted}")
    if expected.size == 0:
        return Difference(0, 0, "")
    if expected.dtype == object:
        return _compare_strings(actual, expected, oracle)
    wide = np.complex128 if expected.dtype.kind == "c" else np.float64
    ours, theirs = actual.astype(wide), expected.astype(wide)
    scale = np.abs(theirs[np.isfinite(theirs)]).max(initial=_SMALLEST_SCALE)
    with np.errstate(all="ignore"):
        errors = np.nan_to_num(np.abs(ours - theirs) / scale, nan=math.inf, posinf=math.inf)
    if expected.dtype.kind in "biu":
        tolerance, errors = 0, np.maximum(errors, np.finfo(float).eps)  # Past 2**53 they round.
    elif tolerance is None:
        tolerance = _TOLERANCES.get(expected.dtype.name, _SINGLE_PRECISION_TOLERANCE)
    errors = np.where((actual == expected) | (np.isnan(ours) & np.isnan(theirs)), 0, errors)
    at = np.unravel_index(errors.argmax(), errors.shape)
    where = f" at {[int(index) for index in at]}" if at else ""
    detail = f"it has {actual[at]!s}{where}, and {oracle} has {expected[at]!s}"
    return Difference(float(errors[at]), tolerance, detail)


def _compare_strings(actual: NDArray[Any], expected: NDArray[Any], oracle: str) -> Difference:
    for at, wanted in np.ndenumerate(expected):
        if actual[at] != wanted:
            where = f" at {list(at)}" if at else ""
            return Difference(
                1, 0, f"it has {actual[at]!r:.80}{where}, and {oracle} has {wanted!r:.80}"
            )
    return Difference(0, 0, "")
