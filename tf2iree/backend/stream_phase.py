"""IREE's `stream` phase in two halves, for `iree-opt`. `iree-compile` cannot stop between them."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence

_SHARED = ("--iree-stream-", "--mlir-print-")
_FUNCTIONS = ("func.func", "util.initializer", "util.func")
_LAYOUT = "iree-stream-pack-constants,iree-stream-layout-slices,canonicalize"


def halves(flags: Sequence[str]) -> tuple[list[str], list[str]]:
    """The flags of `iree-opt` that together do what `iree-compile` does under these."""
    given = flag_values(flags)
    scheduling = _options(given, "--iree-scheduling-")

    def pipeline(name: str) -> str:
        return f"iree-stream-{name}-pipeline{{{scheduling}}}"

    first = [
        "iree-util-verify-initialization-order",
        pipeline("tensor-transformation"),
        pipeline("async-transformation"),
        "iree-stream-schedule-allocation",
        "iree-stream-emplace-transients",
        "iree-stream-materialize-transient-size-queries",
        *(f"{function}({_LAYOUT})" for function in _FUNCTIONS),
    ]
    second = [
        "iree-util-propagate-subranges",
        pipeline("cleanup"),
        "iree-stream-automatic-reference-counting",
        "iree-stream-annotate-constant-transient-size",
        "iree-stream-verify-lowering-to-cmd",
    ]
    if statistics := _options(given, "--iree-scheduling-dump-statistics-", "output-"):
        second.append(f"iree-stream-dump-statistics{{{statistics}}}")
    second += [pipeline("optimization"), pipeline("cleanup"), "symbol-dce"]
    shared = [f"{name}={value}" for name, value in given.items() if name.startswith(_SHARED)]
    return _opt_flags(first, shared), _opt_flags(second, shared)


def _opt_flags(passes: Sequence[str], others: Sequence[str]) -> list[str]:
    """Gives the flags that make `iree-opt` run these passes.

    Without locations, errors would not name their nodes.
    """
    pipeline = f"--pass-pipeline=builtin.module({','.join(passes)})"
    return [pipeline, "--mlir-print-debuginfo", *others]


def flag_values(flags: Sequence[str]) -> dict[str, str]:
    """Each flag's value, which follows `=` or is the next word. A flag without one is `true`."""
    values = {}
    for flag, following in itertools.pairwise([*flags, "-"]):
        name, has_value, value = flag.partition("=")
        if not has_value:
            value = "true" if following.startswith("-") else following
        values[name] = value
    return values


def _options(given: Mapping[str, str], prefix: str, new_prefix: str = "") -> str:
    """The flags that begin so, as the options of a pass."""
    return " ".join(
        f'{new_prefix}{name.removeprefix(prefix)}="{value}"'
        for name, value in given.items()
        if name.startswith(prefix)
    )
