"""`--verify-diagnostics`: compares a run's diagnostics with `expected-error` comments."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tf2iree.errors import CompileError, Error

_COMMENT = re.compile(
    r"expected-(?P<severity>error|warning)(?P<regex>-re)?\s*"
    r"(?:@(?P<where>[+-]\d+|above|below|unknown))?\s*\{\{(?P<text>.*)\}\}"
)


@dataclass(frozen=True)
class _Report:
    severity: str
    text: str
    line: int | None
    """`None` when it points at no line of the input; it then goes with any line."""


def check_expectations(source: str, error: Error | None, warnings: Sequence[str]) -> None:
    """Raises an error unless every expectation is met and every error is expected."""
    reports = [*_error_reports(error), *(_Report("warning", text, None) for text in warnings)]
    problems = []
    for expected in _expectations(source):
        if met := [report for report in reports if _meets(report, expected)]:
            reports.remove(met[0])
        else:
            problems.append(
                f"line {expected.line or '?'}: no {expected.severity} matches /{expected.text}/"
            )
    problems += [
        f"line {report.line or '?'}: unexpected error: {report.text}"
        for report in reports
        if report.severity == "error"
    ]
    if problems:
        raise Error("\n  ".join(["the diagnostics are not the expected ones", *problems]))


def _meets(report: _Report, expected: _Report) -> bool:
    is_in_place = report.line is None or expected.line in (None, report.line)
    is_alike = report.severity == expected.severity and re.search(expected.text, report.text)
    return bool(is_in_place and is_alike)


def _error_reports(error: Error | None) -> Iterator[_Report]:
    if isinstance(error, CompileError) and error.diagnostics:
        for each in error.diagnostics:
            text = each.message if each.op in each.message else f"'{each.op}' op {each.message}"
            yield _Report("error", text, each.line if each.line and not each.node else None)
    elif error:
        yield _Report("error", str(error), None)


def _expectations(source: str) -> Iterator[_Report]:
    """Each expectation as a report whose text is a regular expression."""
    comments = {number: _COMMENT.search(line) for number, line in enumerate(source.split("\n"), 1)}
    code = [number for number, comment in comments.items() if comment is None]
    for number, comment in comments.items():
        if comment is None:
            continue
        line: int | None
        match comment["where"]:
            case "above":
                line = max((each for each in code if each < number), default=number)
            case "below":
                line = min((each for each in code if each > number), default=number)
            case "unknown":
                line = None
            case offset:
                line = number + int(offset or 0)
        pattern = (_mixed_pattern if comment["regex"] else re.escape)(comment["text"])
        yield _Report(comment["severity"], pattern, line)


def _mixed_pattern(text: str) -> str:
    """What stands in double braces is a regular expression, and the rest is plain text."""
    parts = re.split(r"\{\{(.*?)\}\}", text)
    return "".join(f"({part})" if at % 2 else re.escape(part) for at, part in enumerate(parts))
