"""Our model and TensorFlow's side by side, with their variables kept in step."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from iree.compiler import ir
from numpy.typing import NDArray

from tf2iree.compilation import compile
from tf2iree.errors import Error
from tf2iree.framework.manager import PassManager
from tf2iree.runtime.calls import Call
from tf2iree.runtime.model import Model
from tf2iree.runtime.program import Program
from tf2iree.support.dtypes import as_array
from tf2iree.support.quiet import silenced
from tf2iree.tf_bridge import oracle, probe
from tf2iree.tools.comparison import Difference, compare
from tf2iree.tools.pass_check import PassCheck, completed
from tf2iree.tools.verification import low_precision
from tf2iree.tools.verification.model_facts import ModelFacts
from tf2iree.tools.verification.report import Check
from tf2iree.tools.verification.verdicts import differing, judge, judge_beside_random

Values = dict[str, NDArray[Any]]
"""Results and variables, under labels such as `result[0]`."""

_REPEATS = 16
"""A coin that is tossed again shows the same side half of the time."""


class ModelPair:
    def __init__(
        self,
        program: Program,
        theirs: Any,
        tolerance: float | None,
        pipeline: PassManager,
        read: Callable[[], ir.Module],
    ) -> None:
        """Loads our model.

        `pipeline`, and `read` which gives the model's IR, serve to find where a fault lies.
        """
        self._pipeline, self._read = pipeline, read
        self._ours, self._theirs, self._tolerance = Model(program, None, None), theirs, tolerance
        self.facts = ModelFacts(read)
        self._target, self._rounding = program.device_kind, program.rounding
        self.functions = program.describe().functions
        stored = [each for each in program.variables if not each.is_folded]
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
            differences = self._compare_call(call, actual, expected)
            if self._rounding.weights:
                check = self._judge_rounded(call, before, actual, expected)
            elif (check := judge(call, differences)).passed:
                return check
            elif random := self._find_random(call, before, expected, differing(differences)):
                check = judge_beside_random(call, differences, random)
            else:
                plain = self._check_unoptimized(call, before, actual, check)
                check = plain or self._with_cause(check, call, before)
        self._set_their_state(after)
        for name, value in after.items():  # So that one fault is not reported for every call.
            self._ours.variables[name].assign(value)
        return check

    def _judge_rounded(self, call: Call, state: Values, actual: Values, expected: Values) -> Check:
        usual = low_precision.TOLERANCES.get(self._rounding.weights or "", 0)
        tolerance = usual if self._tolerance is None else self._tolerance
        check = low_precision.judge_rounded(call, actual, expected, tolerance)
        if not check.passed:
            differences = self._compare(actual, expected)
            if random := self._find_random(call, state, expected, differing(differences)):
                steady = {key: x for key, x in expected.items() if key not in random}
                check = low_precision.judge_rounded(call, actual, steady, tolerance)
                labels = ", ".join(sorted(random))
                remark = f"{check.remark}\nnot compared, as TensorFlow's are random: {labels}"
                check = dataclasses.replace(check, remark=remark)
        if self._probed:
            return check
        self._probed.add(call.function.name)
        self._set_their_state(state)
        layers = low_precision.costliest_layers(
            self._theirs, call, self._rounding, self._target, self._pipeline
        )
        return dataclasses.replace(check, costliest_layers=layers)

    def _run_ours(self, call: Call) -> Values:
        results = _label(call, call.results(call.bind(self._ours)()))
        values = {name: as_array(self._ours.variables[name]) for name in self._variables}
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
            steady -= differing(self._compare(self._run_theirs(call, state), first))
            if not steady:
                break
        return among - steady

    def _check_unoptimized(
        self, call: Call, state: Values, actual: Values, failure: Check
    ) -> Check | None:
        """The check against TensorFlow without its graph optimizer, if that one passes."""
        try:
            with oracle.unoptimized(self._theirs):
                self._set_their_state(state)
                plain = self._run_theirs(call, state)
        except oracle.RefusedError:  # Some ops run on a CPU only once they are rewritten.
            return None
        check = judge(call, self._compare_call(call, actual, plain))
        remark = (
            "TensorFlow's graph optimizer changes TensorFlow's own answer. This error is against "
            f"the graph as it is written; against the optimized one, {failure.remark}"
        )
        return dataclasses.replace(check, remark=remark) if check.passed else None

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
            if not compare(as_array(got), wanted, self._tolerance).is_acceptable:
                return label
        return None

    def _compare(self, actual: Values, expected: Values) -> dict[str, Difference]:
        return {key: compare(actual[key], expected[key], self._tolerance) for key in expected}

    def _compare_call(self, call: Call, actual: Values, expected: Values) -> dict[str, Difference]:
        """Holds a double that was computed from a `float32` to the tolerance of that."""
        differences = self._compare(actual, expected)
        doubles = {key for key in differing(differences) if expected[key].dtype.char in "dD"}
        if not doubles or self._tolerance is not None:
            return differences
        labels = list(expected)  # The results come first.
        if any(map(self.facts.stores_rounded, self.functions)):
            rounded = set(labels)
        else:
            rounded = {labels[each] for each in self.facts.rounded_results(call.function)}
        single = np.zeros(1, np.float32)
        tolerance = compare(single, single, None).tolerance
        again = {key: compare(actual[key], expected[key], tolerance) for key in doubles & rounded}
        return differences | again

    def _their_state(self) -> Values:
        return {name: as_array(variable) for name, variable in self._variables.items()}

    def _set_their_state(self, state: Values) -> None:
        for name, value in state.items():
            self._variables[name].assign(value)


def _label(call: Call, results: Sequence[Any]) -> Values:
    labels = ("result" + "".join(f"[{step!r}]" for step in path) for path in call.function.results)
    return dict(zip(labels, map(as_array, results), strict=True))


def _label_variables(values: Values) -> Values:
    return {f"variable {name!r}": value for name, value in values.items()}
