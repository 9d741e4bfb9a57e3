"""Writes a lit test's CHECK lines from what its RUN line prints now."""

from __future__ import annotations

import itertools
import re
import shlex
import subprocess
import sys
from pathlib import Path

from tf2iree.errors import InvalidValueError

_SEPARATOR = re.compile(r"^// -{5}\s*$\n?", re.MULTILINE)
_CHECK_LINE = re.compile(r"^\s*// *CHECK(-[A-Z0-9-]+)?:")
_FUNCTION = re.compile(r'\s*func\.func (?:\w+ )?(@"[^"]*"|@[\w$.]+)')
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|%[\w$.-]+')
_SPECIAL = {"[[": r"{{\[\[}}", "{{": r"{{\{\{}}"}
"""How FileCheck matches the text that would open one of its own patterns."""


def updated(path: Path, text: str) -> str:
    """Gives the test's text with new CHECK lines in place of all the old ones."""
    parts, outputs = _SEPARATOR.split(text), _SEPARATOR.split(_run(path, text))
    if len(outputs) == 1:
        return _with_checks(text, outputs[0])
    pairs = zip(parts, outputs, strict=True)
    return "// -----\n".join(itertools.starmap(_with_checks, pairs))


def _run(path: Path, text: str) -> str:
    """Runs the first `tf2iree opt ... | filecheck` with no shell."""
    joined = "\n".join(re.findall(r"^\s*// *RUN:(.*?)\s*$", text, re.MULTILINE)).replace("\\\n", "")
    found = re.search(
        r"^\s*tf2iree (opt [^|\n]*)\| *filecheck %s *$", joined, re.MULTILINE | re.IGNORECASE
    )
    if found is None:
        raise InvalidValueError(f"'{path}' has no line `// RUN: tf2iree opt %s ... | filecheck %s`")
    places = {"%s": str(path), "%S": str(path.parent)}
    try:
        words = shlex.split(found[1])
    except ValueError as error:
        raise InvalidValueError(f"the RUN line of '{path}' cannot be read: {error}") from None
    words = [re.sub("%[sS]", lambda match: places[match[0]], word) for word in words]
    run = subprocess.run(
        [sys.executable, "-m", "tf2iree", *words], capture_output=True, encoding="utf-8"
    )
    if run.returncode:
        raise InvalidValueError(f"the RUN line of '{path}' fails:\n{run.stderr.rstrip()}")
    return run.stdout


def _with_checks(source: str, output: str) -> str:
    """The checks of each function go above it, as far as the output keeps their order."""
    lines = [line for line in source.splitlines(keepends=True) if not _CHECK_LINE.match(line)]
    if lines and not lines[-1].endswith("\n"):
        lines[-1] += "\n"
    starts = {match[1]: n for n, line in enumerate(lines) if (match := _FUNCTION.match(line))}
    inserted: dict[int, list[str]] = {}
    position, waiting = 0, []
    for name, group in _groups(output):
        waiting += _checks(name, group)
        if name in starts and starts[name] >= position:
            position = starts[name]
            inserted[position], waiting = waiting, []
    inserted.setdefault(position if inserted else len(lines), []).extend(waiting)
    for position in sorted(inserted, reverse=True):
        indent = re.sub(r"\S.*|\n", "", lines[position]) if position < len(lines) else ""
        lines[position:position] = [f"{indent}// {check}\n" for check in inserted[position]]
    return "".join(lines)


def _groups(output: str) -> list[tuple[str, list[str]]]:
    """The lines of each top-level op, with its name if it is a function. Weights are left out."""
    groups: list[tuple[str, list[str]]] = []
    for line in output.partition("\n{-#")[0].splitlines():
        if re.match(r"#|  [^ }^]", line):
            function = _FUNCTION.match(line)
            groups.append((function[1] if function else "", []))
        if groups and line.startswith((" ", "#")):
            groups[-1][1].append(line.removeprefix("  "))
    return groups


def _checks(name: str, lines: list[str]) -> list[str]:
    variables: dict[str, str] = {}

    def capture(token: re.Match[str]) -> str:
        if token[0].startswith('"'):
            return token[0]
        if token[0] in variables:
            return f"%[[{variables[token[0]]}]]"
        variable = re.sub(r"\W", "_", token[0][1:]).upper()
        variables[token[0]] = variable = variable if variable[0].isalpha() else f"V{variable}"
        return f"%[[{variable}:[^ ,:)]+]]"

    def as_pattern(line: str) -> str:
        return _TOKEN.sub(capture, re.sub(r"\[\[|\{\{", lambda each: _SPECIAL[each[0]], line))

    first, *rest = lines
    if name:
        label, _, signature = first.partition(name + "(")
        head = [f"CHECK-LABEL: {label}{name}(", f"CHECK-SAME:    {as_pattern(signature)}"]
    else:
        head = [f"CHECK:       {as_pattern(first)}"]
    return [*head, *(f"CHECK-NEXT:  {as_pattern(line)}" for line in rest)]
