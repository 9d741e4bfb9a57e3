"""Turns what `benchmarks.suite --json` wrote into a Markdown table and an SVG chart.

python -m benchmarks.report RESULTS.json... [--chart FILE.svg]
"""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

from benchmarks.suite import summarise
from tf2iree.support.files import write_atomically
from tf2iree.tools.benchmarking.peers import PEERS
from tf2iree.tools.benchmarking.timing import OURS

TITLES = {OURS: OURS} | {name: peer.title for name, peer in PEERS.items()}
COLOURS = dict(
    zip(TITLES, ["#d55e00", "#bbbbbb", "#777777", "#56b4e9", "#009e73", "#0072b2"], strict=True)
)
WIDTH, LEFT, RIGHT, TOP, BAR, GAP = 760, 130, 80, 70, 11, 14


def caption(run: dict[str, Any]) -> str:
    threads = f"{run['threads']} thread{'s' * (run['threads'] > 1)}"
    return f"{threads}, batch {run['batch']}, on {run['cpu']} ({run['isa']})"


def table(run: dict[str, Any]) -> Iterator[str]:
    yield f"Milliseconds for a whole call: {caption(run)}. The fastest is in bold.\n"
    yield f"| Model | {' | '.join(TITLES.values())} | Fastest peer / ours |"
    yield "|---" + "|--:" * (len(TITLES) + 1) + "|"
    for name, result in run["models"].items():
        ratio = f"{result['ratio']:.2f}" if result["ratio"] else ""
        yield f"| `{name}` | {' | '.join(cell(result, each) for each in TITLES)} | {ratio} |"
    if ratios := [each["ratio"] for each in run["models"].values() if each["ratio"]]:
        yield f"\nRatios: {summarise(ratios)}."
    yield f"Versions: {', '.join(map(' '.join, run['versions'].items()))}.\n"


def cell(result: dict[str, Any], runner: str) -> str:
    seconds = result["seconds"]
    if runner not in seconds:
        return "fails" if runner in result["failures"] else ""
    text = milliseconds(seconds[runner])
    return f"**{text}**" if seconds[runner] == min(seconds.values()) else text


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:.3g}" if seconds < 0.1 else f"{seconds * 1e3:.0f}"


def chart(run: dict[str, Any]) -> Iterator[str]:
    """For each model, a bar of speed for each runner. The fastest fills the width."""
    group = len(TITLES) * BAR + GAP
    height = TOP + group * len(run["models"])
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" '
        'font-family="sans-serif" font-size="12">'
    )
    yield f'<rect width="{WIDTH}" height="{height}" fill="white"/>'
    yield text(10, 22, f"Speed (longer is faster): {caption(run)}", 'font-weight="bold"')
    for index, (runner, title) in enumerate(TITLES.items()):
        yield bar(LEFT + 105 * index, 40, BAR, runner)
        yield text(LEFT + 105 * index + 15, 50, title)
    for row, (name, result) in enumerate(run["models"].items()):
        top, seconds = TOP + row * group, result["seconds"]
        yield text(LEFT - 8, top + (group - GAP) / 2 + 4, name, 'text-anchor="end"')
        for index, runner in enumerate(TITLES):
            y, width, label = top + index * BAR, 0.0, cell(result, runner).strip("*")
            if runner in seconds:
                width = (WIDTH - LEFT - RIGHT) * min(seconds.values()) / seconds[runner]
                label += " ms"
            yield bar(LEFT, y, width, runner)
            yield text(LEFT + width + 4, y + BAR - 2, label, 'font-size="10"')
    yield "</svg>\n"


def bar(x: float, y: float, width: float, runner: str) -> str:
    return (
        f'<rect x="{x}" y="{y}" width="{width:.1f}" height="{BAR - 1}" fill="{COLOURS[runner]}"/>'
    )


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(words)}</text>'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("results", type=Path, nargs="+")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draws the first results")
    options = parser.parse_args()
    runs = [json.loads(path.read_bytes()) for path in options.results]
    for run in runs:
        print(*table(run), sep="\n")
    if options.chart:
        write_atomically(options.chart, "\n".join(chart(runs[0])).encode())


if __name__ == "__main__":
    main()
