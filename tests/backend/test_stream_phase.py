"""The two halves of IREE's `stream` phase, which we list by hand, are the whole of it."""

import subprocess

import pytest

from tf2iree.backend import stream_phase
from tf2iree.backend.driver import iree_command

DEVICE = ["--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=vmvx"]
AS_COMPILED = ["--mlir-print-debuginfo=false", "--mlir-print-local-scope"]
MODULE = """
func.func @main(%x: tensor<?xf32>) -> (tensor<?xf32>, tensor<2xf32>) {
  %weights = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %y = arith.negf %x : tensor<?xf32>
  return %y, %weights : tensor<?xf32>, tensor<2xf32>
}
"""


def passes_run(text, *flags, tool="iree-compile"):
    """The output, and the passes that made it."""
    watching = ["--mlir-print-ir-before-all", "--mlir-disable-threading"]
    command = iree_command("-", *flags, *watching, tool=tool)
    run = subprocess.run(command, input=text, capture_output=True, text=True, check=True)
    headings = [line for line in run.stderr.splitlines() if "IR Dump Before" in line]
    return run.stdout, [each for each in headings if "adaptor" not in each and "-hal-" not in each]


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["--iree-scheduling-optimize-bindings=false", "--iree-stream-partitioning-favor", "debug"],
        ["--iree-scheduling-dump-statistics-format=csv", "--iree-stream-emulate-memset"],
    ],
)
def test_the_halves_do_what_iree_does(flags):
    flow, _ = passes_run(MODULE, *DEVICE, "--compile-to=flow")
    stream = ["--compile-from=flow", "--compile-to=stream"]
    expected, expected_passes = passes_run(flow, *DEVICE, *stream, *flags, *AS_COMPILED)
    first, second = stream_phase.halves([*DEVICE, *flags])
    half, first_passes = passes_run(flow, *first, tool="iree-opt")
    whole, second_passes = passes_run(half, *second, *AS_COMPILED, tool="iree-opt")
    assert first_passes + second_passes == expected_passes
    assert whole.strip() == expected.strip()
