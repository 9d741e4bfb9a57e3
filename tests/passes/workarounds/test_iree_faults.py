"""Each file in `iree_faults/` shows a fault of stock IREE, so that we learn when it is mended.

A file says in comments what goes wrong, and has these fields:

    WORKAROUND  The pass, or a name in our source, that can go once the fault has.
    TARGET      One of `TARGETS`; `cpu` by default.
    FLAGS       More for `iree-compile`. With `--compile-to`, the IR is what happens.
    CALL        A function and its inputs, as `main 2xf32=1,2 i32=3`. Calls share their globals.
    VALIDATOR   A tool that checks the shaders. Its log is what happens.
    FAULT       A regular expression for what happens: the log, the IR, or a line for each call.
    RIGHT       What the calls give instead once the pass has run.
"""

import collections
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import iree.runtime
import numpy as np
import pytest
from iree.compiler import ir

import tf2iree
from tf2iree.backend.driver import iree_command, run_iree
from tf2iree.backend.targets.cuda import Cuda
from tf2iree.backend.targets.vulkan import Vulkan
from tf2iree.framework import registry
from tf2iree.mlir.context import new_context

from ..gpu.conftest import absent, vulkan  # noqa: F401

ROOT = Path(__file__).parents[3]
TARGETS = {
    "cpu": [
        "--iree-hal-target-device=local",
        "--iree-hal-local-target-device-backends=llvm-cpu",
        "--iree-llvmcpu-target-cpu=generic",
    ],
    "vulkan": ["--iree-hal-target-device=vulkan"],
    "cuda": ["--iree-hal-target-device=cuda"],
}
DTYPES = {"i1": bool, "i8": "i1", "i32": "i4", "i64": "i8", "f16": "f2", "f32": "f4", "f64": "f8"}


class Pin:
    def __init__(self, path):
        self.path, self.text = path, path.read_text(encoding="utf-8")
        self.fields = collections.defaultdict(list)
        for name, value in re.findall(r"^// ([A-Z]+): (.*)", self.text, re.MULTILINE):
            self.fields[name].append(value)
        (self.target,) = self.fields["TARGET"] or ["cpu"]
        self.flags = [*TARGETS[self.target], *shlex.split(" ".join(self.fields["FLAGS"]))]

    def in_stock_iree(self):
        run = subprocess.run(iree_command(str(self.path), *self.flags), capture_output=True)
        if run.returncode or not self.fields["CALL"]:
            how = "crashed" if run.returncode < 0 else "failed" if run.returncode else "compiled"
            return f"{how}\n{(run.stderr + run.stdout).decode(errors='replace')}"
        return self.calls(run.stdout)

    def validator_log(self, folder):
        (tool,) = self.fields["VALIDATOR"]
        if not shutil.which(tool):
            absent(f"no {tool}; install spirv-tools")
        dump = f"--iree-hal-dump-executable-binaries-to={folder}"
        subprocess.run(iree_command(str(self.path), *self.flags, dump), capture_output=True)
        (shader,) = folder.glob("*.spv")
        return subprocess.run([tool, shader], capture_output=True, text=True).stderr

    def calls(self, binary):
        config = iree.runtime.Config("vulkan" if self.target == "vulkan" else "local-sync")
        module = iree.runtime.VmModule.copy_buffer(config.vm_instance, binary)
        loaded = iree.runtime.load_vm_module(module, config)
        return "\n".join(outcome(loaded, *each.split()) for each in self.fields["CALL"])


def outcome(loaded, function, *inputs):
    try:
        results = loaded[function](*map(parse_input, inputs))
    except (ValueError, RuntimeError, IndexError) as error:
        return f"error: {error}".replace("\n", " ")
    results = results if isinstance(results, tuple) else [results]
    return " ".join(str(x.to_host().tolist() if hasattr(x, "to_host") else x) for x in results)


def parse_input(text):
    """A tensor, whose values repeat to fill it; or with no type, an integer."""
    if "=" not in text:
        return int(text)
    type_, values = text.split("=")
    *shape, dtype = type_.split("x")
    return np.resize(np.float64(values.split(",")), [*map(int, shape)]).astype(DTYPES[dtype])


PINS = {path.stem: Pin(path) for path in sorted(Path(__file__).parent.glob("iree_faults/*.mlir"))}


@pytest.mark.parametrize("name", PINS)
def test_stock_iree_has_the_fault(name, request, tmp_path):
    pin = PINS[name]
    if pin.target == "vulkan" and pin.fields["CALL"]:
        request.getfixturevalue("vulkan")
    happened = pin.validator_log(tmp_path) if pin.fields["VALIDATOR"] else pin.in_stock_iree()
    workarounds = " and ".join(pin.fields["WORKAROUND"])
    assert pin.fields["FAULT"]
    for fault in pin.fields["FAULT"]:
        assert re.search(fault, happened, re.MULTILINE | re.DOTALL), (
            f"IREE no longer shows this fault, so its part of {workarounds} can go:\n{happened}"
        )


@pytest.mark.parametrize("name", [name for name, pin in PINS.items() if pin.fields["RIGHT"]])
def test_the_workaround_mends_the_fault(name):
    pin = PINS[name]
    module = ir.Module.parse(pin.text, new_context())
    early = [each for each in pin.fields["WORKAROUND"] if not each.startswith(("stream-", "vm-"))]
    tf2iree.PassManager([*early, "flatten-control-flow"]).run(module)
    assert pin.calls(run_iree(module, pin.flags)).splitlines() == pin.fields["RIGHT"]


def test_every_workaround_pass_has_a_pin():
    """Those are the passes that guard, that run late, or that the table of faults names."""
    _, table = (
        (ROOT / "docs/architecture.md").read_text(encoding="utf-8").split("## Faults of IREE")
    )
    late = ",".join([*Vulkan.late_passes.values(), *Cuda.late_passes.values()]).split(",")
    guards = [name for name in registry.entries() if re.search("guard|fence|protect", name)]
    workarounds = {*re.findall(r"`([\w-]+)`", table), *late, *guards} & registry.entries().keys()
    pinned = {each for pin in PINS.values() for each in pin.fields["WORKAROUND"]}
    assert workarounds - pinned == {"stream-hide-waits"}  # Its fault takes thousands of ops.


def test_every_pin_names_a_workaround_that_exists():
    source = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("tf2iree/**/*.py"))
    for name, pin in PINS.items():
        assert pin.fields["WORKAROUND"], name
        assert [each for each in pin.fields["WORKAROUND"] if each not in source] == [], name
