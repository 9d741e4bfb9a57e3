"""The time of each kernel in a call, from IREE's own profiler, under the names of its layers."""

from __future__ import annotations

import json
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

import numpy as np
from iree.compiler import ir

from tf2iree.backend.driver import run_iree
from tf2iree.backend.targets.base import Target
from tf2iree.errors import Error
from tf2iree.framework.base import Pass
from tf2iree.mlir import ops
from tf2iree.mlir.context import new_context
from tf2iree.runtime.calls import Call
from tf2iree.runtime.session import packed_arguments
from tf2iree.runtime.vmfb import Vmfb

_CALLS = 11


@dataclass(frozen=True)
class KernelTime:
    kernel: str
    layers: Sequence[str]
    """Equal layers share a kernel."""
    launches: int
    seconds: float
    """Of all its launches in one call."""


class FindLayers(Pass):
    """Asks IREE which kernels it will make of the module, and notes the layers behind each."""

    name = "find-layers"

    def __init__(self, target: Target, iree_flags: Sequence[str] = ()) -> None:
        self.target, self.iree_flags = target, iree_flags
        self.layers: dict[str, list[str]] = defaultdict(list)

    def run(self, module: ir.Module) -> None:
        flags = [*self.target.iree_flags(module), *self.iree_flags]
        bytecode = run_iree(module, [*flags, "--compile-to=flow", "--emit-mlir-bytecode"])
        flow = ir.Module.parse(bytecode, new_context())
        for op in ops.walk(flow.operation, "flow.dispatch"):
            kernel = op.attributes["entry_points"][0].value[-1]
            node = ops.diagnose(op, "").node
            if node and node not in self.layers[kernel]:
                self.layers[kernel].append(node)


def profile(
    artifact: bytes, call: Call, threads: int, layers: Mapping[str, Sequence[str]]
) -> list[KernelTime]:
    """The kernels of one call on the CPU, the slowest first."""
    durations = defaultdict(list)
    for line in _record(artifact, call, threads).splitlines():
        if (event := json.loads(line))["type"] == "host_dispatch_event":
            durations[event["key"]].append(event["duration_ns"] / 1e9)
    kernels = []
    for kernel, seconds in durations.items():
        if launches := len(seconds) // _CALLS:
            by_call = np.reshape(seconds[-launches * _CALLS :], (_CALLS, launches))
            total = float(np.median(by_call, axis=0).sum())
            kernels.append(KernelTime(kernel, layers.get(kernel, ()), launches, total))
    return sorted(kernels, key=lambda each: -each.seconds)


def format_profile(kernels: Sequence[KernelTime]) -> list[str]:
    total = sum(each.seconds for each in kernels)
    lines = [f"{'ms':>9} {'share':>6} {'calls':>6}  layer (kernel)"]
    for each in kernels:
        more = f" and {len(each.layers) - 1} more" if len(each.layers) > 1 else ""
        label = f"{each.layers[0]}{more} ({each.kernel})" if each.layers else each.kernel
        share = each.seconds / total
        lines.append(f"{each.seconds * 1e3:9.3f} {share:6.1%} {each.launches:6}  {label}")
    return [*lines, f"{total * 1e3:9.3f} {'':6} {sum(each.launches for each in kernels):6}  in all"]


def _record(artifact: bytes, call: Call, threads: int) -> str:
    """Records a profile of some calls.

    The Python bindings cannot profile, so IREE's benchmark tool makes the calls.
    """
    symbol = next(
        each.symbol for each in Vmfb(artifact).exports if each.description == call.function
    )
    with tempfile.TemporaryDirectory(prefix="tf2iree-") as name:
        folder = Path(name)
        (folder / "model.vmfb").write_bytes(artifact)
        for index, array in enumerate(packed_arguments(call.function, call.inputs)):
            np.save(folder / f"{index}.npy", array)
        _run_tool(
            folder,
            "iree-benchmark-module",
            "--module=model.vmfb",
            f"--function={symbol}",
            *(f"--input=@{index}.npy" for index in range(len(call.inputs))),
            f"--device={'local-sync' if threads == 1 else 'local-task'}",
            f"--task_topology_group_count={threads}",
            "--device_allocator=caching",
            f"--benchmark_min_time={_CALLS}x",
            "--device_profiling_mode=host-execution",
            "--device_profiling_output=profile",
        )
        report = ("dispatch", "--format=jsonl", "--dispatch_events", "profile")
        return _run_tool(folder, "iree-profile", *report)


def _run_tool(folder: Path, tool: str, *arguments: str) -> str:
    command = [str(resources.files("iree._runtime_libs") / tool), *arguments]
    process = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if process.returncode:
        raise Error(f"{tool} cannot profile the model: {process.stderr.strip()[-400:]}")
    return process.stdout
