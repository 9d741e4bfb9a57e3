"""The files in `support/`, which have dollar names to fill in."""

from __future__ import annotations

import re
import string
from importlib import resources

from tf2iree.support.spelling import printable


def filled(file: str, /, **values: object) -> str:
    return string.Template(read(file)).substitute(values)


def read(file: str) -> str:
    return (resources.files(__package__) / "support" / file).read_text(encoding="utf-8")


def comment_text(text: str) -> str:
    """Makes a user's names harmless inside `/* */`. `??/` would be a backslash to C."""
    plain = printable(text).encode("ascii", "backslashreplace").decode()
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", plain)
