"""An `iree-compile` command line, parsed as LLVM parses it, so that it can be read and edited."""

from __future__ import annotations

import functools
import re
import shlex
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tf2iree.backend.driver import iree_command


@dataclass(frozen=True)
class IreeFlags:
    pairs: tuple[tuple[str, str | None], ...]
    """Each flag's name, without its dashes, and its value."""
    inputs: tuple[str, ...] = ()

    @classmethod
    def parse(cls, arguments: Iterable[str], own_flags: Iterable[str] = ()) -> IreeFlags:
        """Parses a command line. `own_flags` names further flags that take a value."""
        pairs: list[tuple[str, str | None]] = []
        inputs: list[str] = []
        takes_value = {*own_flags, *_flags_with_values()}
        remaining = _with_response_files(arguments)
        for argument in remaining:
            name, has_value, value = argument.lstrip("-").partition("=")
            if argument == "--":
                inputs += remaining
            elif argument == "-" or not argument.startswith("-"):
                inputs.append(argument)
            elif has_value:
                pairs.append((name, value))
            else:
                pairs.append((name, next(remaining, None) if name in takes_value else None))
        return cls(tuple(pairs), tuple(inputs))

    def __iter__(self) -> Iterator[str]:
        for name, value in self.pairs:
            yield f"--{name}" if value is None else f"--{name}={value}"

    def values(self, name: str) -> list[str]:
        return [value or "" for each, value in self.pairs if each == name]

    def get(self, name: str, default: str = "") -> str:
        """The value that holds, which is the last."""
        return [default, *self.values(name)][-1]

    def is_on(self, name: str) -> bool:
        return self.get(name, "false").lower() not in ("false", "0")

    def only(self, *prefixes: str) -> IreeFlags:
        return IreeFlags(tuple(pair for pair in self.pairs if pair[0].startswith(prefixes)))

    def plus(self, name: str, value: str) -> IreeFlags:
        return IreeFlags((*self.pairs, (name, value)), self.inputs)

    def without(self, *names: str) -> IreeFlags:
        return IreeFlags(tuple(pair for pair in self.pairs if pair[0] not in names), self.inputs)


def _with_response_files(arguments: Iterable[str]) -> Iterator[str]:
    for argument in arguments:
        if argument.startswith("@") and (file := Path(argument[1:])).is_file():
            yield from shlex.split(file.read_text(encoding="utf-8-sig", errors="replace"))
        else:
            yield argument


@functools.cache
def _flags_with_values() -> list[str]:
    """Lists the flags that take the next argument for their value, if they have no `=`."""
    usage = subprocess.run(iree_command("--help-hidden"), capture_output=True, text=True).stdout
    return re.findall(r"^  --?([\w-]+)[= ]<", usage, re.MULTILINE)
