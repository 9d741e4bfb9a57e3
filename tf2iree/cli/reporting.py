"""How the command shows errors and warnings."""

from __future__ import annotations

import sys


def print_error(error: Exception) -> None:
    print(f"error: {error}", file=sys.stderr)
    for note in getattr(error, "__notes__", ()):
        print(f"note: {note}", file=sys.stderr)
