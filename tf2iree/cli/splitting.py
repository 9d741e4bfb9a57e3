"""`--split-input-file`: one file that holds several modules."""

from __future__ import annotations

import re

MARKER = b"// -----"


def split(source: bytes) -> list[bytes]:
    """Splits a file at its markers.

    Blank lines stand for the parts before, so that line numbers stay those of the file.
    """
    parts, lines_before = [], 0
    for part in re.split(rb"(?m)^%b\s*?$" % MARKER, source):
        parts.append(b"\n" * lines_before + part)
        lines_before += part.count(b"\n")
    return parts
