"""The kernels for low precision against the plain form, which rounds the same values alike.

`TF2IREE_KERNEL_SEEDS=30` tries more programs than CI does.
"""

import os
import re
from collections import Counter

import numpy as np
import pytest
from array_programs import compile_programs

from tf2iree.backend.targets.cpu import find_cpu
from tf2iree.ir import statistics

from .kernel_programs import Program, kernels_for
from .low_precision_programs import PROGRAMS, chain

SEEDS = int(os.environ.get("TF2IREE_KERNEL_SEEDS", 6)) // 6
HOST = find_cpu("host")
INT8 = "quantize-activations,compress-weights"
PAIRED = "quantize-activations,compress-weights{fit-pairs}"
BFLOAT16 = "quantize-activations{format=bfloat16},compress-weights{format=bfloat16}"

FORMS = {
    "float16": ("compress-weights{format=float16}", "neon", "", None),
    "bfloat16": ("compress-weights{format=bfloat16}", "avx512", "", None),
    "int8": ("compress-weights{format=int8}", "avx2", "", None),
    "int4": ("compress-weights{format=int4}", "avx2", "", None),
    "vpmaddwd": (INT8, "avx2", "avx2", "int16"),
    "vpmaddubsw": (PAIRED, "avx512", "avx512bw", "uint8"),
    "vnni": (INT8, "avx512", "avx512vnni,avx512bw", "uint8"),
    "sdot": (INT8, "neon", "dotprod", "int8"),
    "vdpbf16ps": (BFLOAT16, "avx512", "avx512bf16", "bfloat16"),
}
"""The passes that round, the registers, the features, and the codes that some kernel must take."""
ON_THIS_CPU = {"int8": INT8, "paired": PAIRED, "bfloat16": BFLOAT16}


def check(rounding, kernels, first_seed, makers=PROGRAMS):
    """Gives the names of the kernels, and how often each pattern fired."""
    seeds = range(first_seed * SEEDS, (first_seed + 1) * SEEDS)
    programs = {f"{make.__name__}_{seed}": Program(make, seed) for make in makers for seed in seeds}
    sources, texts = {name: each.source for name, each in programs.items()}, []
    optimize, *rest = kernels
    plain = compile_programs(sources, [optimize, rounding, *rest[-2:]])
    with statistics.recording() as record:
        tuned = compile_programs(
            sources, [optimize, rounding, *rest], lambda ir: texts.append(str(ir))
        )
    for name, program in programs.items():
        calls = list(program.calls())
        if not name.startswith("embedding"):
            calls.append([calls[0][0].copy()])
            calls[-1][0].flat[program.draw.random.integers(calls[0][0].size)] = np.nan
        tolerances = (0, 0) if name.startswith("chain") else (1e-4, 1e-4)
        for inputs in calls:
            for ours, expected in zip(tuned(name, *inputs), plain(name, *inputs), strict=True):
                if name.startswith("convolution"):  # A NaN spoils its image's padding too.
                    is_spoiled = np.isnan(expected).any(tuple(range(1, ours.ndim)), keepdims=True)
                    expected = np.where(is_spoiled & np.isnan(ours), ours, expected)
                np.testing.assert_allclose(ours, expected, *tolerances, strict=True, err_msg=name)
    return re.findall(r"executable private @(\w+)", texts[0]), Counter(record.rewrites)


@pytest.mark.parametrize("form", FORMS)
def test_kernels_agree_with_the_plain_form(form):
    rounding, isa, features, codes = FORMS[form]
    kernels = kernels_for(isa, features=f"{{{features}}}", emulate=True)
    makers = [each for each in PROGRAMS if each is not chain or "int" in (codes or "")]
    names, fired = check(rounding, kernels, list(FORMS).index(form), makers)
    assert fired["look_up_in_panels"] + fired["look_up_in_codes"]
    assert fired["select_recurrence"] == SEEDS
    if codes:
        assert any(f"_{codes}_" in name for name in names), names
        assert fired["select_quantize"]
        assert fired["select_dynamic_quantize"] or codes == "bfloat16"


@pytest.mark.parametrize("form", ON_THIS_CPU)
def test_this_processors_instructions_agree_with_the_plain_form(form):
    if not HOST.kernel_features or (form == "bfloat16" and "avx512bf16" not in HOST.features):
        pytest.skip("this processor cannot multiply such codes")
    kernels = kernels_for(HOST.kernel_isa, features=",".join(HOST.kernel_features))
    makers = [each for each in PROGRAMS if each is not chain or form != "bfloat16"]
    names, _ = check(ON_THIS_CPU[form], kernels, 10 + list(ON_THIS_CPU).index(form), makers)
    assert any(re.search("_(u?int8|int16|bfloat16)_", name) for name in names)
