"""`tf2iree update-checks`: writes the CHECK lines of lit tests."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from tf2iree.cli import streams
from tf2iree.errors import InvalidValueError
from tf2iree.support.files import write_atomically
from tf2iree.support.spelling import printable


def update_checks(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Lit tests.")],
) -> None:
    """Writes the CHECK lines of lit tests.

    They match what the RUN line prints now, right or wrong, so read them before you commit them.

    \b
    Example:
      tf2iree update-checks fuse-qkv.mlir
    """
    from tf2iree.tools.check_lines import updated

    texts = {file: updated(file, _read(file)) for file in files}
    for file, text in texts.items():
        write_atomically(file, text.encode())
        print(printable(f"Updated {file}"))


def _read(file: Path) -> str:
    try:
        return "\n".join(streams.read_input(file).decode("utf-8-sig").splitlines()) + "\n"
    except UnicodeDecodeError:
        raise InvalidValueError(f"'{file}' is not text in UTF-8") from None
