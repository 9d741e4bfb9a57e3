"""The `tf2iree` command. Each subcommand has a file, and imports what is slow only when it runs."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Sequence
from typing import Annotated

import typer

from tf2iree import __version__
from tf2iree.cli import (
    bench,
    compile,
    devices,
    import_,
    inspect,
    iree_compile,
    opt,
    passes,
    reduce,
    run,
    serve,
    update_checks,
    verify,
)
from tf2iree.cli.reporting import print_error, print_warning
from tf2iree.errors import Error

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command("compile")(compile.compile)
app.command("run")(run.run)
app.command("inspect")(inspect.inspect)
app.command("verify")(verify.verify)
app.command("bench")(bench.bench)
app.command("serve")(serve.serve)
app.command("devices")(devices.devices)
app.command("import")(import_.import_)
app.command("iree-compile", context_settings=iree_compile.SETTINGS)(iree_compile.iree_compile)
app.command("opt")(opt.opt)
app.command("passes")(passes.passes)
app.command("reduce")(reduce.reduce)
app.command("update-checks")(update_checks.update_checks)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"tf2iree {__version__}")
        raise typer.Exit


@app.callback()
def _tf2iree(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Compiles TensorFlow models with IREE, and runs them.

    \b
    Examples:
      tf2iree compile saved_model_dir -o model.vmfb
      tf2iree run model.vmfb --input x.npy
    """


def main(arguments: Sequence[str] | None = None) -> None:
    """Runs the command and exits with its status."""
    with warnings.catch_warnings():
        warnings.showwarning = print_warning
        try:
            app(arguments, prog_name="tf2iree")
        except (Error, MemoryError, OSError) as error:
            print_error(error)
            sys.exit(1)
