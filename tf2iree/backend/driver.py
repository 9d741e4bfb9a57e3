"""Hands a module to `iree-compile`. It runs as a child process, so that we survive its crashes."""

from __future__ import annotations

import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, Self

from iree.compiler import ir
from iree.compiler.tools.binaries import find_tool

from tf2iree.artifact.manifest import PARAMETER_FILE
from tf2iree.backend import kernel_files, late_passes, stream_phase
from tf2iree.backend.parameters import append_member, take_parameters, write_parameters
from tf2iree.backend.withheld_weights import WithheldWeights
from tf2iree.errors import CompileError, Diagnostic, FileError, InvalidValueError
from tf2iree.framework.manager import PassManager
from tf2iree.mlir.context import new_context
from tf2iree.mlir.diagnostics import op_named_in

KEEP_FLOAT64 = "--iree-input-demote-f64-to-f32=false"

_COMMON_FLAGS = (KEEP_FLOAT64, "--mlir-print-op-on-diagnostic=false")
_ERROR_LINE = re.compile(
    r"^(?P<file>.*?):(?P<line>\d+)(?::\d+)?: error: (?P<location>loc\(.*?\): )?(?P<message>.*)",
    re.MULTILINE,
)
_MISMATCHED_MEMORY = ("type mismatch for bb argument", "global type mismatch")
_UNSOLVED_WAITS = "failed to solve for timepoint coverage"
_MOST_ERRORS_SHOWN = 5
_LONGEST_MESSAGE = 400


def iree_command(*arguments: str, tool: str = "iree-compile") -> list[str]:
    return [find_tool(tool), *arguments]


def compile_nothing(flags: Sequence[str]) -> subprocess.CompletedProcess[str]:
    """What IREE makes of an empty module shows the target that the flags choose."""
    command = iree_command("-", *flags, "--compile-to=preprocessing")
    return subprocess.run(command, input="module {}", capture_output=True, text=True)


def run_iree(module: ir.Module, flags: Sequence[str]) -> bytes:
    """What `iree-compile` writes: a `.vmfb`, or IR if the flags have `--compile-to`."""
    with IreeJob(module, flags) as job:
        return job.run()


def write_input(module: ir.Module, folder: Path) -> Path:
    """Streams bytecode to a file in a temporary folder, with no copy of all the weights at once."""
    with _scratch_file(path := folder / "input.mlirbc") as file:
        module.operation.write_bytecode(file)
    return path


@contextmanager
def _scratch_file(path: Path) -> Iterator[BinaryIO]:
    try:
        with path.open("wb") as file:
            yield file
    except OSError as error:
        raise FileError(
            f"cannot write '{path}': {error.strerror}; set TMPDIR to a folder with room"
        ) from None


class IreeJob:
    """A module written out for IREE. The caller can free its own copy before `run`."""

    def __init__(
        self,
        module: ir.Module,
        flags: Sequence[str],
        pipelines: Mapping[str, str] | None = None,
        *,
        outlines: bool = False,
        withholds: bool = False,
    ) -> None:
        """Writes the module to a scratch folder.

        IREE is stopped after each phase that `pipelines` has one for, and resumed. With `outlines`,
        the module loses the code of its kernels to files of their own. With `withholds`, it loses
        its weights too, if IREE is stopped after `vm`; such a job cannot `run_to` a phase.
        """
        self._stops = late_passes.Stops.of(module, flags, pipelines or {})
        self._folder = tempfile.TemporaryDirectory(prefix="tf2iree-")
        self.flags = [*_COMMON_FLAGS, *flags]
        self.parameters = Path(self._folder.name, "parameters.irpa")
        self._withheld: WithheldWeights | None = None
        try:
            if values := take_parameters(module):
                write_parameters(values, self.parameters)
            if withholds and "vm" in self._stops.pipelines:
                with _scratch_file(Path(self._folder.name, "weights")) as file:
                    self._withheld = WithheldWeights(module, file)
            if outlines:
                self.flags += kernel_files.outline_kernels(module, Path(self._folder.name))
            self.input = write_input(module, Path(self._folder.name))
        except BaseException:
            self._folder.cleanup()
            raise

    @property
    def size(self) -> int:
        """The bytes of IR and weights."""
        return sum(each.stat().st_size for each in self.input.parent.iterdir())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._folder.cleanup()

    def run(self, *, show_log: bool = False) -> bytes:
        output = self._compile(self._stops, {}, show_log)
        if self._withheld:
            self._withheld.restore(output)
        if self.parameters.exists() and zipfile.is_zipfile(output):
            append_member(output, PARAMETER_FILE, self.parameters)
        return output.read_bytes()

    def run_to(self, phase: str, *, show_log: bool = False) -> Path:
        """Gives a file with the IR after a phase that follows `stream`, and no later stop."""
        return self._compile(replace(self._stops, pipelines={}), {"compile-to": phase}, show_log)

    def _compile(self, stops: late_passes.Stops, end: Mapping[str, str], show_log: bool) -> Path:
        def compile_file(file: Path, more: Mapping[str, str]) -> Path:
            if self._withheld and more.get("compile-from") == "vm":
                self._withheld.mark(file)
            flags = [*self.flags, *(f"--{name}={value}" for name, value in {**end, **more}.items())]
            return run_tool("iree-compile", file, flags, show_log)

        return compile_with_stops(self.input, stops, self.flags, compile_file, show_log)


def compile_with_stops(
    file: Path,
    stops: late_passes.Stops,
    flags: Sequence[str],
    compile_file: Callable[[Path, Mapping[str, str]], Path],
    show_log: bool,
) -> Path:
    """Stops IREE wherever passes of ours must run, and resumes it. `file` is in a scratch folder.

    `compile_file` runs `iree-compile` with `flags` and some more, and gives its output file.
    """
    resume: dict[str, str] = {}
    if stops.guards_sizes:
        file = _lower_to_stream(file, flags, compile_file, show_log)
        resume = {"compile-from": "stream"}
    for phase, pipeline in stops.pipelines.items():
        text = compile_file(file, {**resume, "compile-to": phase})
        file, resume = file.with_name("input.mlir"), {"compile-from": phase}
        late_passes.rewrite(text, file, pipeline)
    return compile_file(file, resume)


def _lower_to_stream(
    source: Path,
    flags: Sequence[str],
    compile_file: Callable[[Path, Mapping[str, str]], Path],
    show_log: bool,
) -> Path:
    """Compiles up to the end of IREE's `stream` phase, with `stream-guard-sizes` in it."""
    first, second = stream_phase.halves(flags)
    file = source.with_name("input.mlir")

    def lower_to_flow() -> None:
        compile_file(source, {"compile-to": "flow", "emit-mlir-bytecode": "true"}).replace(file)

    def copy_jump_operands() -> None:
        module = ir.Module.parse(source.read_bytes(), new_context())
        PassManager("copy-jump-operands").run(module)
        write_input(module, source.parent)
        lower_to_flow()

    def hide_waits() -> None:
        late_passes.rewrite(file.replace(file.with_name("output")), file, "stream-hide-waits")

    lower_to_flow()
    remedies = dict.fromkeys(_MISMATCHED_MEMORY, copy_jump_operands)
    laid_out = run_tool("iree-opt", file, first, show_log, remedies)
    late_passes.rewrite(laid_out, file, "stream-guard-sizes")
    return run_tool("iree-opt", file, second, show_log, {_UNSOLVED_WAITS: hide_waits}).replace(file)


def run_tool(
    tool: str,
    file: Path,
    flags: Sequence[str],
    show_log: bool,
    remedies: Mapping[str, Callable[[], None]] | None = None,
) -> Path:
    """Gives the tool's output. After an error in `remedies`, it mends the file and tries again."""
    output = file.with_name("output")
    command = iree_command(str(file), *flags, "-o", str(output), tool=tool)
    process = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
    )
    if show_log:
        sys.stderr.write(process.stdout + process.stderr)
    if process.returncode == 0 and output.exists():
        return output
    status, log = process.returncode, process.stderr
    for message, remedy in (remedies or {}).items():
        if message in log:
            remedy()
            return run_tool(tool, file, flags, show_log)
    diagnostics = list(dict.fromkeys(map(_diagnostic, _ERROR_LINE.finditer(log))))
    if status >= 0 and not diagnostics:
        raise InvalidValueError(f"{tool} stopped: {log.strip()[:_LONGEST_MESSAGE]}")
    error = CompileError(describe_exit(status), diagnostics[:_MOST_ERRORS_SHOWN])
    error.add_note(keep_reproducer(file, flags, log, tool))
    raise error


def describe_exit(status: int) -> str:
    if status < 0 and -status == signal.SIGKILL:  # Windows has neither such a status nor the name.
        return "IREE's compiler was killed, most likely for lack of memory"
    if status < 0:
        return f"IREE's compiler crashed ({signal.strsignal(-status)})"
    return "IREE cannot compile the module"


def keep_reproducer(
    module_file: Path, flags: Sequence[str], log: str, tool: str = "iree-compile"
) -> str:
    """Copies IREE's input to a folder that stays, and says how to fail again."""
    folder = Path(tempfile.mkdtemp(prefix="tf2iree-reproducer-"))
    kept = shutil.copyfile(module_file, folder / module_file.name)
    if (kernels := module_file.with_name(kernel_files.FOLDER)).is_dir():
        copied = shutil.copytree(kernels, folder / kernels.name)
        flags = [each.replace(kernels.as_posix(), copied.as_posix()) for each in flags]
    command = shlex.join([tool, str(kept), *flags, "-o", str(folder / "output")])
    (folder / "log.txt").write_text(f"$ {command}\n{log}", encoding="utf-8")
    return f"its input and log are in {folder}; reproduce it with: {command}"


def _diagnostic(line: re.Match[str]) -> Diagnostic:
    node = re.search(r'"([^"]*[^":])"', line["location"] or "")
    return Diagnostic(
        line["message"][:_LONGEST_MESSAGE],
        op_named_in(line["message"]),
        node[1] if node else "",
        "" if line["file"] == "<unknown>" else line["file"],
        int(line["line"]),
    )
