"""Our model and TensorFlow's side by side, with their variables kept in step."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np
from iree.compiler import ir
from numpy.typing import NDArray

from tf2iree.compilation import compile
from tf2iree.errors import Error
from tf2iree.framework.manager import PassManager
from tf2iree.runtime.calls import Call
from tf2iree.runtime.model import Model
from tf2iree.runtime.vmfb import Vmfb
from tf2iree.support.quiet import silenced
from tf2iree.tf_bridge import oracle, probe
from tf2iree.tools.comparison import Difference, compare
from tf2iree.tools.pass_check import PassCheck, completed
from tf2iree.tools.verification.report import Check

Values = dict[str, NDArray[Any]]
"""Results and variables, under labels such as `result[0]`."""

_REPEATS = 16
"""A coin that is tossed again shows the same side half of the time."""


class ModelPair:
    def __init__(
        self,
        vmfb: Vmfb,
        theirs: Any,
        tolerance: float | None,
        pipeline: PassManager,
        read: Callable[[], ir.Module],
    ) -> None:
        """Loads our model.

        `pipeline`, and `read` which gives the model's IR, serve to find where a fault lies.
        """
        self._pipeline, self._read = pipeline, read
        self._ours, self._theirs, self._tolerance = Model(vmfb, None, None), theirs, tolerance
        self._target = vmfb.target_name
        self.functions = vmfb.describe().functions
        stored = [each for each in vmfb.variables if not each.is_folded]
        found = {each.name: oracle.find_variable(theirs, each.names) for each in stored}
        self._variables = {name: each for name, each in found.items() if each is not None}
        self.unmatched = sorted(found.keys() - self._variables.keys())
        """Our variables that TensorFlow's model does not show."""
        self._probed: set[str] = set()

    def check(self, call: Call) -> Check:
        """Raises `RefusedError`, and changes nothing, if TensorFlow does not take the inputs."""
        before = self._their_state()
        expected = self._run_theirs(call, before)
        after = self._their_state()
        try:
            actual = self._run_ours(call)
        except Error as error:
            check = Check(str(call), None, False, f"it fails where TensorFlow does not: {error}")
            check = self._with_cause(check, call, before)
        else:
            differences = self._compare(actual, expected)
            if (check := _judge(call, differences)).passed:
                return check
            if random := self._find_random(call, before, expected, _differing(differences)):
                check = _judge_beside_random(call, differences, random)
            else:
                check = self._with_cause(check, call, before)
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

    def _find_random(self, call: Call, state: Values, first: Values, among: set[str]) -> set[str]:
        """Those of the values that change when TensorFlow makes the same call again."""
        steady = set(among)
        for _ in range(_REPEATS):
            self._set_their_state(state)
            steady -= _differing(self._compare(self._run_theirs(call, state), first))
            if not steady:
                break
        return among - steady

    def _with_cause(self, check: Check, call: Call, state: Values) -> Check:
        """Adds the layer or the pass at fault. That takes compilations, so once for a function."""
        if call.function.name in self._probed:
            return check
        self._probed.add(call.function.name)
        self._set_their_state(state)
        if layer := self._first_differing_layer(call):
            return dataclasses.replace(check, layer=layer)
        return dataclasses.replace(check, faulty_pass=self._first_faulty_pass(call))

    def _first_faulty_pass(self, call: Call) -> str | None:
        try:
            passes = completed(self._pipeline, self._target)
            check = PassCheck(
                self._read(), passes, [call], target=self._target, tolerance=self._tolerance
            )
            change = check.first_change()
        except Error:  # The mismatch is reported all the same.
            return None
        return change.pass_name if change else None

    def _first_differing_layer(self, call: Call) -> str | None:
        try:
            with silenced():
                layers = probe.Probe(self._theirs, call)
                # Ours comes first, because compiling copies the variables that `run` may change.
                artifact = compile(
                    layers.module,
                    self._target,
                    exported_names=[probe.EXPORT],
                    pipeline=self._pipeline,
                )
                actual = artifact.load()[probe.EXPORT](*call.inputs)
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


def _differing(differences: Mapping[str, Difference]) -> set[str]:
    return {label for label, each in differences.items() if not each.is_acceptable}


def _judge(call: Call, differences: Mapping[str, Difference]) -> Check:
    error = max((each.error for each in differences.values()), default=None)
    for label, difference in differences.items():
        if not difference.is_acceptable:
            return Check(str(call), error, False, f"{label} differs: {difference.detail}")
    return Check(str(call), error, True)


def _judge_beside_random(
    call: Call, differences: Mapping[str, Difference], random: Collection[str]
) -> Check:
    """What is random need only have the right type, and NaN and infinity in the right places."""
    excused = [key for key in differences if key in random and differences[key].error < math.inf]
    check = _judge(call, {key: each for key, each in differences.items() if key not in excused})
    if not check.passed:
        return check
    what = f"{excused[0]} and {len(excused) - 1} more" if len(excused) > 1 else excused[0]
    remark = f"only the shape and dtype of {what} were compared: TensorFlow's values are random"
    return dataclasses.replace(check, remark=remark)


def _label(call: Call, results: Sequence[Any]) -> Values:
    labels = ("result" + "".join(f"[{step!r}]" for step in path) for path in call.function.results)
    return dict(zip(labels, map(np.asarray, results), strict=True))


def _label_variables(values: Values) -> Values:
    return {f"variable {name!r}": value for name, value in values.items()}
