"""The `tf2iree` command. Each subcommand has a file, and imports what is slow only when it runs."""

from __future__ import annotations

import sys
from collections.abc import Sequence

import typer

from tf2iree.cli import opt
from tf2iree.cli.reporting import print_error
from tf2iree.errors import Error

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command("opt")(opt.opt)


@app.callback()
def _tf2iree() -> None:
    """Compiles TensorFlow models with IREE, and runs them."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Runs the command and exits with its status."""
    try:
        app(arguments, prog_name="tf2iree")
    except (Error, OSError) as error:
        print_error(error)
        sys.exit(1)
