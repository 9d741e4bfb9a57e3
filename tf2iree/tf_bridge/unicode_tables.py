"""Writes what TensorFlow knows of Unicode. Python's own tables may be of another version.

python -m tf2iree.tf_bridge.unicode_tables > tf2iree/passes/lower/strings/unicode_tables.json
"""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

_NOTICE = (
    "Generated from the string ops of TensorFlow, which take their data from the Unicode Character "
    "Database. Copyright Unicode, Inc. Licensed under https://www.unicode.org/license.txt"
)
_CLASSES = (
    "Cc Cf Co Ll Lm Lo Lt Lu Mc Me Mn Nd Nl No Pc Pd Pe Pf Pi Po Ps Sc Sk Sm So Zl Zp Zs "
    "Arabic Armenian Bengali Cyrillic Devanagari Georgian Greek Han Hangul Hebrew Hiragana "
    "Katakana Latin Tamil Thai"
)
_POINTS = np.r_[:0xD800, 0xE000:0x110000]


def generate() -> str:
    """A set of code points is a list of the places where it starts and stops."""
    everything = "".join(map(chr, _POINTS))
    scripts = tf.strings.unicode_script(np.arange(0x110000, dtype=np.int32)).numpy()
    changes = np.flatnonzero(np.diff(scripts, prepend=-1))
    assigned = _POINTS[scripts[_POINTS] != scripts[-1]][1:]  # NUL ends a string for ICU.
    is_cased = _ends_in_final_sigma("{}Σ", assigned)
    tables = {
        "notice": _NOTICE,
        "classes": {
            name: _edges(_matches(rf"\p{{{name}}}", everything)) for name in _CLASSES.split()
        },
        "lower": _mapping(tf.strings.lower, assigned),
        "upper": _mapping(tf.strings.upper, assigned),
        "cased": _edges(assigned[is_cased]),
        "case_ignorable": _edges(assigned[_ends_in_final_sigma("A{}Σ", assigned) & ~is_cased]),
        "script_starts": changes.tolist(),
        "scripts": scripts[changes].tolist(),
    }
    lines = (f"{json.dumps(k)}:{json.dumps(v, separators=(',', ':'))}" for k, v in tables.items())
    return "{" + ",\n".join(lines) + "}"


def _matches(pattern: str, text: str) -> NDArray[Any]:
    kept = tf.strings.regex_replace(text, f"[^{pattern}]+", "").numpy()
    return np.array([*map(ord, kept.decode())])


def _mapping(convert: Callable[..., Any], points: NDArray[Any]) -> list[list[int]]:
    """Each code point that changes, and then those that it becomes."""
    results = convert([*map(chr, points)], "utf-8").numpy()
    pairs = zip(points.tolist(), map(bytes.decode, results), strict=True)
    return [[point, *map(ord, result)] for point, result in pairs if result != chr(point)]


def _ends_in_final_sigma(template: str, points: NDArray[Any]) -> NDArray[Any]:
    lowered = tf.strings.lower([template.format(chr(point)) for point in points], "utf-8")
    return np.array([each.endswith("ς".encode()) for each in lowered.numpy()])


def _edges(points: NDArray[Any]) -> list[int]:
    return np.setxor1d(points, points + 1).tolist()


if __name__ == "__main__":
    print(generate())
