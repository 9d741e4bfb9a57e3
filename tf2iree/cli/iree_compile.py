"""`tf2iree iree-compile`: a drop-in for `iree-compile`."""

from __future__ import annotations

import contextlib
import subprocess
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from tf2iree.cli import streams
from tf2iree.cli.splitting import split
from tf2iree.errors import CompileError
from tf2iree.framework import plugins

if TYPE_CHECKING:
    from tf2iree.tools.iree_flags import IreeFlags

SETTINGS = {"allow_extra_args": True, "ignore_unknown_options": True}


def iree_compile(context: typer.Context) -> None:
    """Runs iree-compile, with models and Python passes.

    It takes every flag of iree-compile (see --help-list), and --load-plugin FILE. The input is
    what iree-compile takes, tf IR, or a SavedModel. float64 is kept unless a flag narrows it.

    \b
    Example:
      tf2iree iree-compile saved_model_dir -o model.vmfb --load-plugin my_passes.py \\
        --iree-hal-target-device=local --iree-hal-local-target-device-backends=llvm-cpu \\
        --iree-preprocessing-pass-pipeline='builtin.module(my-pass,util.func(cse))'
    """
    from tf2iree.backend import driver
    from tf2iree.tf_bridge.sources import is_tensorflow_path, read_source
    from tf2iree.tools import drop_in
    from tf2iree.tools.iree_flags import IreeFlags

    given = IreeFlags.parse(context.args, own_flags=["load-plugin"])
    for file in given.values("load-plugin"):
        plugins.load_file(Path(file))
    flags = given.without("load-plugin", "o", "split-input-file")
    if len(flags.inputs) != 1:  # A question such as --version, or a mistake that IREE explains.
        raise typer.Exit(subprocess.call(driver.iree_command(*flags, *flags.inputs)))
    source, output = Path(flags.inputs[0]), Path(given.get("o", "-"))
    streams.check_output(output)
    drop_in.preprocessing_passes(flags)
    if is_tensorflow_path(source):
        result = drop_in.compile_module(read_source(source), flags)
    elif given.is_on("split-input-file"):
        result = b"".join(_compile_text(part, flags) for part in split(streams.read_input(source)))
    elif source.is_file():
        result = _compile_file(source, flags)
    else:
        result = _compile_text(streams.read_input(source), flags)
    streams.write_output(output, result)


def _compile_text(source: bytes, flags: IreeFlags) -> bytes:
    with tempfile.TemporaryDirectory(prefix="tf2iree-") as folder:
        file = Path(folder, "input.mlir")
        file.write_bytes(source)
        return _compile_file(file, flags)


def _compile_file(file: Path, flags: IreeFlags) -> bytes:
    from tf2iree.mlir.context import new_context
    from tf2iree.mlir.parsing import parse
    from tf2iree.tools import drop_in

    module = None
    with contextlib.suppress(CompileError):  # IREE may have the dialect, or else will say why not.
        module = parse(file, new_context())
    if module is not None and drop_in.is_tf_ir(module):
        return drop_in.compile_module(module, flags)
    return drop_in.compile_file(file, flags)
