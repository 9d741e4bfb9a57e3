"""One artifact for several CPUs: a module for each, and one parameter file that they share."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from iree.compiler import ir
from numpy.typing import NDArray

from tf2iree.artifact import manifest
from tf2iree.backend import parameters
from tf2iree.backend.jobs import job_for
from tf2iree.backend.targets.base import Target
from tf2iree.framework.instruments import announce
from tf2iree.framework.manager import PassManager

_MOVE = "move-weights-to-parameters"


class Fleet:
    def __init__(self) -> None:
        self._modules: list[bytes] = []
        self._parameters: dict[str, NDArray[Any]] = {}

    def add(
        self, module: ir.Module, manager: PassManager, target: Target, flags: Sequence[str]
    ) -> None:
        """Compiles a module for one CPU. Its weights stay as they came, and are packed at load."""
        if "select-cpu-kernels" in manager:
            manager.configure("select-cpu-kernels", packs_at_load=True)
        if _MOVE not in manager:
            manager.insert_before("check-iree-input", _MOVE)
        manager.configure(_MOVE, min_bytes=0, by_content=True)
        manager.run(module)
        self._parameters |= parameters.take_parameters(module)
        announce(manager.instruments, "iree-compile")
        with job_for(module, target, flags) as job:
            self._modules.append(job.run(show_log=bool(flags)))

    def artifact(self) -> bytes:
        """The first CPU's module, whose ZIP file has gained the others and the parameters."""
        with tempfile.TemporaryDirectory(prefix="tf2iree-") as name:
            output, member = Path(name, "output"), Path(name, "member")
            output.write_bytes(self._modules[0])
            for number, module in enumerate(self._modules[1:], 1):
                member.write_bytes(module)
                parameters.append_member(output, f"{manifest.OTHER_CPUS}{number}.vmfb", member)
            if self._parameters:
                parameters.write_parameters(self._parameters, member)
                parameters.append_member(output, manifest.PARAMETER_FILE, member)
            return output.read_bytes()
