"""`tf2iree passes`: lists passes, their options and the named pipelines."""

from __future__ import annotations

from typing import Annotated

import typer

from tf2iree.cli import options
from tf2iree.errors import InvalidValueError
from tf2iree.support.spelling import did_you_mean


def passes(
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", help="Show this one in full.")
    ] = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print the reference page.")] = False,
    plugins: options.Plugins = None,
) -> None:
    """Lists the passes and pipelines, with their options.

    \b
    Examples:
      tf2iree passes
      tf2iree passes tf-to-iree
    """
    from tf2iree.framework import reference, registry

    entries = registry.entries()
    if name is None:
        print((reference.page if markdown else reference.listing)(entries.values()), end="")
    elif name in entries:
        print(reference.section(entries[name]), end="")
    else:
        raise InvalidValueError(f"no pass of ours is named '{name}'{did_you_mean(name, entries)}")
