"""Every CPU kernel against the plain `linalg` form, for each kind of register file.

`TF2IREE_KERNEL_SEEDS=100` tries more programs than CI does.
"""

import functools
import itertools
import os
import re

import numpy as np
import pytest
from array_programs import build_module, compile_programs

import tf2iree
from tf2iree import arrays as xp
from tf2iree.dialects import nn
from tf2iree.mlir import ops
from tf2iree.passes.cpu.kernels.isa import ISAS

from .kernel_programs import KERNELS, Program, kernels_for

MATCHES = int(os.environ.get("TF2IREE_KERNEL_SEEDS", 4)) // len(ISAS)
"""For each kernel and register file. The programs that miss the kernel on the way run too."""
_MOST_MISSES = 12


def outcome(call, name, inputs):
    try:
        return call(name, *inputs)
    except ValueError as error:  # A check has failed.
        return re.search("INVALID_ARGUMENT; ([^;]*)", str(error))[1]


def matches(make, program, isa):
    module = build_module({"f": program.source})
    tf2iree.PassManager(kernels_for(isa)[:2]).run(module)
    return any(
        re.search(KERNELS[make], str(op.attributes["entry_points"]))
        for op in ops.walk(module, "flow.dispatch")
    )


def draw_programs(make, isa):
    programs, count = {}, 0
    for seed in itertools.count(list(ISAS).index(isa), len(ISAS)):
        programs[f"p{seed}"] = program = Program(make, seed)
        count += matches(make, program, isa)
        if count == MATCHES:
            return programs
        assert len(programs) - count < _MOST_MISSES * MATCHES, "the programs miss their kernel"
    raise AssertionError


@functools.cache
def compiled(make):
    programs = {isa: draw_programs(make, isa) for isa in ISAS}
    sources = {name: each.source for drawn in programs.values() for name, each in drawn.items()}
    return programs, compile_programs(sources)


@pytest.mark.parametrize("isa", ISAS)
@pytest.mark.parametrize("make", KERNELS)
def test_kernel_agrees_with_plain_form(make, isa):
    programs, plain = compiled(make)
    chosen = programs[isa]
    tuned = compile_programs({name: each.source for name, each in chosen.items()}, kernels_for(isa))
    for name, program in chosen.items():
        calls = list(program.calls())
        for special in (np.nan, np.inf) if calls[0][0].size else ():
            calls.append([x.copy() for x in calls[0]])
            calls[-1][0].flat[program.draw.random.integers(calls[0][0].size)] = special
        for inputs in calls:
            ours, expected = outcome(tuned, name, inputs), outcome(plain, name, inputs)
            if isinstance(expected, str):
                assert ours == expected
                continue
            for a, b in zip(ours, expected, strict=True):
                np.testing.assert_allclose(a, b, 1e-4, 5e-5, strict=True, err_msg=name)


def test_exp_and_erf_are_accurate_everywhere():
    def program(x):
        y = nn.matmul(x, xp.constant(np.ones((1, 1), np.float32)))
        return xp.exp(y), xp.erf(nn.matmul(x, xp.constant(np.ones((1, 1), np.float32))))

    call = compile_programs({"f": (program, [((None, 1), np.float32)])}, kernels_for("avx2"))
    x = np.float32([*np.linspace(-100, 100, 20001), -np.inf, np.inf, np.nan, 88.72, 88.73])[:, None]
    exp, erf = call("f", x)
    with np.errstate(over="ignore"):
        np.testing.assert_allclose(exp, np.exp(x), 4e-7, 2e-38)
    np.testing.assert_allclose(erf, xp.erf(xp.constant(x)).as_numpy(), 0, 4e-7)


def test_a_tied_embedding_is_stored_once():
    table, ids = (
        np.random.default_rng(0).standard_normal((301, 24), np.float32),
        np.int32([300, 0, 77]),
    )

    def program(ids):
        weights = xp.constant(table)
        return nn.matmul(xp.take(weights, ids), weights, transpose_b=True)

    texts = []
    source = {"f": (program, [((None,), np.int32)])}
    steps = [*kernels_for("avx2"), "deduplicate-weights"]
    call = compile_programs(source, steps, inspect=lambda ir: texts.append(str(ir)))
    np.testing.assert_allclose(call("f", ids)[0], table[ids] @ table.T, 1e-4, 1e-5)
    assert len({*re.findall(r"dense_resource<(\w+)>", texts[0])}) == 1
