"""Ops that are defined in Python."""

from dataclasses import dataclass

import numpy as np
import pytest
from array_programs import build_module, compile_programs

import tf2iree
from tf2iree import arrays as xp
from tf2iree import ir

from .modules import op_names

pytestmark = pytest.mark.usefixtures("scratch_registry")
VECTOR = [((None,), np.float32)]


@dataclass(frozen=True)
class Shift(ir.Op):
    name = "test.shift"
    amounts: tuple[float, ...] = (1.0,)

    def verify(self, x):
        xp.require(x.shape[0] > 0, "it is empty")

    def lower(self, x):
        return x + sum(self.amounts)


def test_an_op_keeps_its_attributes_and_its_checks():
    op = ir.define_op(Shift)((0.5, 2.0))
    (emitted,) = ir.walk(module := build_module({"f": (op, VECTOR)}), "test.shift")
    assert Shift.of(emitted) == op
    tf2iree.PassManager("optimize").run(module)
    assert "test.shift" in op_names(module)
    call = compile_programs({"f": (op, VECTOR)})
    assert call("f", np.float32([1, 2]))[0].tolist() == [3.5, 4.5]
    with pytest.raises(ValueError, match="it is empty"):
        call("f", np.float32([]))


def test_a_wrong_lowering_is_reported_at_its_op():
    @ir.define_op
    class Wrong(ir.Op):
        name = "test.wrong"

        def lower(self, x):
            return x.astype("int32")

    with pytest.raises(tf2iree.CompileError, match=r"test\.wrong .* its lowering gives int32"):
        compile_programs({"f": (Wrong(), VECTOR)})


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"name": "shift", "lower": Shift.lower}, "a dialect of its own"),
        ({"name": "test.bare"}, "needs a method `lower"),
        ({"name": "nn.conv", "lower": Shift.lower}, "already defined"),
        ({"name": "a.b", "lower": Shift.lower, "__annotations__": {"n": int}}, "@dataclass"),
    ],
)
def test_a_wrong_definition_says_what_is_missing(members, message):
    with pytest.raises(tf2iree.Error, match=message):
        ir.define_op(type("Definition", (ir.Op,), members))
