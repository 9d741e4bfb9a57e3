"""Links a library's object with the `lld` that comes with IREE. It needs no system's libraries."""

from __future__ import annotations

import re
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from tf2iree.backend.driver import iree_command
from tf2iree.backend.targets.libraries import LibraryTarget
from tf2iree.errors import Error

_FILE_NAMES = {
    "linux": "lib{}.so",
    "android": "lib{}.so",
    "macos": "lib{}.dylib",
    "windows": "{}.dll",
    "wasm": "{}.wasm",
}
_ELF_LIBRARIES = {"linux": ("libm.so.6", "libc.so.6"), "android": ("libm.so", "libc.so")}
_STACK_BYTES = 2**20


def link(target: LibraryTarget, name: str, code: bytes, symbols: Sequence[str]) -> dict[str, bytes]:
    """Gives the files that the linker writes, by name, the shared library first."""
    output = _FILE_NAMES[target.system].format(name)
    with tempfile.TemporaryDirectory(prefix="tf2iree-") as scratch:
        folder = Path(scratch)
        (folder / "input.o").write_bytes(code)
        linker = {"macos": _link_mach_o, "windows": _link_dll, "wasm": _link_wasm}
        linker.get(target.system, _link_elf)(folder, target, output, symbols)
        names = [output, *([f"{name}.lib"] if target.system == "windows" else [])]
        return {each: (folder / each).read_bytes() for each in names}


def _link_elf(folder: Path, target: LibraryTarget, output: str, symbols: Sequence[str]) -> None:
    """An empty library of the same name is enough to record that a system's one is needed."""
    needed = _ELF_LIBRARIES[target.system]
    (folder / "none.map").write_text("{ local: *; };")
    (folder / "own.map").write_text(f"{{ global: {'; '.join(symbols)}; local: *; }};")
    common = ["-shared", "--gc-sections", "--strip-all", "input.o"]
    for name in needed:
        _lld(folder, "gnu", *common, "--version-script=none.map", f"-soname={name}", "-o", name)
    pages = ["-z", "max-page-size=16384"] if target.system == "android" else []
    own = ["--version-script=own.map", f"-soname={output}", "-z", "noexecstack", *pages]
    _lld(folder, "gnu", *common, *own, *needed, "-o", output)


def _link_mach_o(folder: Path, target: LibraryTarget, output: str, symbols: Sequence[str]) -> None:
    architecture = "arm64" if target.architecture == "aarch64" else target.architecture
    system = ["-arch", architecture, "-platform_version", "macos", "11.0", "11.0"]
    binding = ["-undefined", "dynamic_lookup", "-install_name", f"@rpath/{output}"]
    _lld(folder, "darwin", "-dylib", *system, *binding, "-dead_strip", "input.o", "-o", output)


def _link_dll(folder: Path, target: LibraryTarget, output: str, symbols: Sequence[str]) -> None:
    """A first attempt names what the object lacks. Windows has all that in two of its DLLs."""
    machine = f"/machine:{'arm64' if target.architecture == 'aarch64' else 'x64'}"
    (folder / "own.def").write_text("\n".join(["EXPORTS", *symbols]))
    # Only its presence counts: it tells Microsoft's C runtime that floats are used.
    floats = f"/alternatename:_fltused={symbols[0]}"
    common = ["/dll", "/noentry", "/brepro", "/errorlimit:0", machine, floats, "/def:own.def"]
    common += ["input.o", f"/out:{output}"]
    log = _lld(folder, "link", *common, may_fail=True)
    missing = set(re.findall(r"undefined symbol: (\w+)", log))
    for dll, names in (("ntdll", missing & {"__chkstk"}), ("ucrtbase", missing - {"__chkstk"})):
        if names:
            lines = [f"LIBRARY {dll}.dll", "EXPORTS", *sorted(names)]
            (folder / "system.def").write_text("\n".join(lines))
            _lld(folder, "link", machine, "/def:system.def", f"/implib:{dll}.imports")
            common.append(f"{dll}.imports")
    _lld(folder, "link", *common)


def _link_wasm(folder: Path, target: LibraryTarget, output: str, symbols: Sequence[str]) -> None:
    """The loader gives what is undefined. A stack that comes first traps as it overflows."""
    exported = [f"--export={symbol}" for symbol in (*symbols, "__heap_base")]
    stack = ["--stack-first", "-z", f"stack-size={_STACK_BYTES}"]
    flags = ["--no-entry", "--import-undefined", "--strip-all", *stack]
    _lld(folder, "wasm", *flags, *exported, "input.o", "-o", output)


def _lld(folder: Path, flavor: str, *arguments: str, may_fail: bool = False) -> str:
    command = iree_command("-flavor", flavor, *arguments, tool="iree-lld")
    process = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if process.returncode and not may_fail:
        raise Error(f"the library cannot be linked: {process.stderr.strip()}")
    return process.stderr
