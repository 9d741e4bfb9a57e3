"""Our model and TensorFlow's side by side, with their variables kept in step."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tf2iree.calls import Call
from tf2iree.comparison import Difference, compare
from tf2iree.description import VariableDescription
from tf2iree.errors import Error
from tf2iree.frontend import oracle, probe
from tf2iree.frontend.quiet import silenced
from tf2iree.runtime.model import Model
from tf2iree.verification.report import Check

Values = dict[str, NDArray[Any]]


class Twins:
    def __init__(
        self,
        ours: Model,
        theirs: Any,
        variables: Sequence[VariableDescription],
        tolerance: float | None,
        compile_probe: Callable[[Any], Model],
    ) -> None:
        self._ours, self._theirs, self._tolerance = ours, theirs, tolerance
        self._compile_probe = compile_probe
        found = {
            each.name: oracle.find_variable(theirs, each.names)
            for each in variables
            if not each.is_folded
        }
        self._variables = {name: each for name, each in found.items() if each is not None}
        self.unmatched_variables = sorted(found.keys() - self._variables.keys())
        self._probed: set[str] = set()

    def check(self, call: Call) -> Check:
        """Raises `RefusedError`, and changes nothing, if TensorFlow does not take the inputs."""
        before = self._their_state()
        expected = self._run_theirs(call, before)
        after = self._their_state()
        try:
            check = self._judge(call, self._run_ours(call), expected)
        except Error as error:
            check = Check(str(call), None, False, f"it fails where TensorFlow does not: {error}")
        if not check.passed:
            check = self._explain(check, call, before, expected)
            self._set_their_state(after)
            for name, value in after.items():  # So that one fault is not reported for every call.
                self._ours.variables[name].assign(value)
        return check

    def _run_ours(self, call: Call) -> Values:
        results = _label(call, call.results(call.bind(self._ours)()))
        values = {name: self._ours.variables[name].numpy() for name in self._variables}
        return results | _label_variables(values)

    def _run_theirs(self, call: Call, state: Values) -> Values:
        try:
            results = _label(call, oracle.run(self._theirs, call))
        except oracle.RefusedError:
            self._set_their_state(state)
            raise
        return results | _label_variables(self._their_state())

    def _judge(self, call: Call, actual: Values, expected: Values) -> Check:
        differences = self._compare(actual, expected)
        error = max((each.error for each in differences.values()), default=None)
        for label, difference in differences.items():
            if not difference.is_acceptable:
                return Check(str(call), error, False, f"{label} differs: {difference.detail}")
        return Check(str(call), error, True)

    def _explain(self, check: Check, call: Call, state: Values, expected: Values) -> Check:
        self._set_their_state(state)
        is_random = not self._judge(call, self._run_theirs(call, state), expected).passed
        if is_random and check.error is not None and math.isfinite(check.error):
            remark = "TensorFlow's answer is random, so only shapes and dtypes were compared"
            return Check(check.call, None, True, remark)
        if is_random or call.function.name in self._probed:
            return check
        self._probed.add(call.function.name)
        self._set_their_state(state)
        return dataclasses.replace(check, layer=self._first_differing_layer(call))

    def _first_differing_layer(self, call: Call) -> str | None:
        try:
            with silenced():
                layers = probe.Probe(self._theirs, call)
                # Ours comes first, because compiling copies the variables that `run` may change.
                actual = self._compile_probe(layers.module)[probe.EXPORT](*call.inputs)
                expected = layers.run()
        except Exception:  # The mismatch is reported all the same. Not every graph can be copied.
            return None
        for label, got, wanted in zip(layers.labels, actual, expected, strict=True):
            if not compare(np.asarray(got), wanted, self._tolerance).is_acceptable:
                return label
        return None

    def _compare(self, actual: Values, expected: Values) -> dict[str, Difference]:
        return {key: compare(actual[key], expected[key], self._tolerance) for key in expected}

    def _their_state(self) -> Values:
        return {name: np.asarray(variable) for name, variable in self._variables.items()}

    def _set_their_state(self, state: Values) -> None:
        for name, value in state.items():
            self._variables[name].assign(value)


def _label(call: Call, results: Sequence[Any]) -> Values:
    labels = ("result" + "".join(f"[{step!r}]" for step in path) for path in call.function.results)
    return dict(zip(labels, map(np.asarray, results), strict=True))


def _label_variables(values: Mapping[str, NDArray[Any]]) -> Values:
    return {f"variable {name!r}": np.asarray(value) for name, value in values.items()}
