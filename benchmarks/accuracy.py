"""Measures what low precision costs pretrained models on real inputs, beside LiteRT's `int8`.

    python -m benchmarks.accuracy MODELS [--only NAME...] [--forms FORM...] [--json FILE]

`MODELS` has `hf_resnet50`, `minilm` and `distilgpt2`, from `benchmarks.models`. The photographs are
those that scikit-image ships, and the text is Python's own language reference. Calibration sees
other crops and other passages than the ones that are scored.
"""

from __future__ import annotations

import argparse
import importlib.util
import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from pydoc_data.topics import topics
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import tf2iree
from benchmarks import quantized_peers
from benchmarks.low_precision import FORMS, compile_form
from benchmarks.report import WIDTH, bar, text
from benchmarks.suite import CACHE
from tf2iree.runtime.calls import Call, select_function
from tf2iree.support.files import write_atomically
from tf2iree.tf_bridge.sources import describe_model
from tf2iree.tools.benchmarking import timing
from tf2iree.tools.benchmarking.peers import Workload

Inputs: TypeAlias = dict[str, NDArray[Any]]
Results: TypeAlias = Sequence[NDArray[Any]]

PEERS = ["litert_dynamic", "litert_integer"]
_PHOTOGRAPHS = "astronaut camera chelsea coffee coins motorcycle_left motorcycle_right rocket"
_CALIBRATING = 32
_TOKENS = 64


def crops(count: int) -> list[Inputs]:
    """Random squares of at least half a photograph's side, as ImageNet's models take them."""
    package = importlib.util.find_spec("skimage")
    assert package and package.origin, "install scikit-image"
    folder, random = Path(package.origin).with_name("data"), np.random.default_rng(0)
    files = [next(folder.glob(f"{name}.*")) for name in _PHOTOGRAPHS.split()]
    photographs, found = [Image.open(file).convert("RGB") for file in files], []
    for number in range(count):
        image = photographs[number % len(photographs)]
        side = int(min(image.size) * random.uniform(0.5, 1))
        left, top = (int(random.integers(length - side + 1)) for length in image.size)
        square = image.crop((left, top, left + side, top + side)).resize((224, 224))
        pixels = (np.asarray(square) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
        found.append({"inputs": np.ascontiguousarray(pixels.transpose(2, 0, 1)[None], "f4")})
    return found


def passages(repository: str) -> Callable[[int], list[Inputs]]:
    def draw(count: int) -> list[Inputs]:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_pretrained(repository)
        tokenizer.no_padding()
        tokenizer.enable_truncation(_TOKENS)
        paragraphs = {
            " ".join(each.split()) for page in topics.values() for each in page.split("\n\n")
        }
        prose = sorted(each for each in paragraphs if re.fullmatch(r"[A-Z][^=|>]*\.", each))
        rows = [ids for each in prose if len(ids := tokenizer.encode(each).ids) == _TOKENS]
        chosen = np.random.default_rng(0).permutation(np.array(rows, np.int32))[:count, None]
        ones = np.ones_like(chosen[0])
        return [
            {"input_ids": ids, "attention_mask": ones, "token_type_ids": ones * 0} for ids in chosen
        ]

    return draw


def top_class_agreement(results: Results, exact: Results, inputs: Sequence[Inputs]) -> float:
    return float(np.mean([a.argmax() == b.argmax() for a, b in zip(results, exact, strict=True)]))


def sentence_cosine(results: Results, exact: Results, inputs: Sequence[Inputs]) -> float:
    a, b = (np.concatenate(each).mean(1) for each in (results, exact))
    return float(np.mean((a * b).sum(1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)))


def perplexity_ratio(results: Results, exact: Results, inputs: Sequence[Inputs]) -> float:
    def surprise(logits: NDArray[Any], given: Inputs) -> float:
        rows = logits[0, :-1] - logits[0, :-1].max(1, keepdims=True)
        chosen = rows[np.arange(len(rows)), given["input_ids"][0, 1:]]
        return float(np.mean(np.log(np.exp(rows).sum(1)) - chosen))

    ours, theirs = (np.mean(list(map(surprise, each, inputs))) for each in (results, exact))
    return float(np.exp(ours - theirs))


@dataclass(frozen=True)
class Task:
    draw: Callable[[int], list[Inputs]]
    count: int
    score: Callable[[Results, Results, Sequence[Inputs]], float]


TASKS = {
    "hf_resnet50": Task(crops, 200, top_class_agreement),
    "minilm": Task(passages("sentence-transformers/all-MiniLM-L6-v2"), 64, sentence_cosine),
    "distilgpt2": Task(passages("distilbert/distilgpt2"), 32, perplexity_ratio),
}


def measure(model: Path, task: Task, forms: Sequence[str]) -> dict[str, dict[str, float]]:
    traces = select_function(describe_model(model).functions, None)
    names = [path[0] for path in traces[0].inputs]
    inputs = [
        {str(n): each[str(n)] for n in names} for each in task.draw(_CALIBRATING + task.count)
    ]
    calls = [Call.of(traces, (), each) for each in inputs]
    samples, scored = calls[:_CALIBRATING], calls[_CALIBRATING:]
    # The runners read these arrays, so each scored call is copied into them.
    call = Call(calls[0].function, tuple(x.copy() for x in calls[0].inputs))
    work, exact, rows, runners = Workload(model, call, 1, CACHE), list[NDArray[Any]](), {}, {}
    for form in ["float32", *forms]:
        if form in PEERS:
            data = [each.inputs for each in samples]
            run = quantized_peers.prepare(form, work, data)
            size = quantized_peers.file_of(form, work, data).stat().st_size
        else:
            artifact = compile_form(model, form, samples)
            run, size = _runner(call, tf2iree.load(artifact, threads=1)), len(artifact)
        results = []
        for each in scored:
            for target, source in zip(call.inputs, each.inputs, strict=True):
                target[...] = source
            results.append(max(run(), key=np.size))
        exact, runners[form] = exact or results, run
        rows[form] = {"score": task.score(results, exact, inputs[_CALIBRATING:]), "bytes": size}
    for form, seconds in timing.median_times(runners, 3).items():
        rows[form]["seconds"] = seconds
    return rows


def _runner(call: Call, model: Any) -> Callable[[], list[NDArray[Any]]]:
    return lambda: call.results(call.bind(model)())


def chart(results: dict[str, dict[str, dict[str, float]]]) -> Iterator[str]:
    """For each model and form, a bar for its size, its time and its loss."""
    height = 40 + sum(len(rows) * 14 + 16 for rows in results.values())
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" '
        'font-family="sans-serif" font-size="11">'
    )
    yield f'<rect width="{WIDTH}" height="{height}" fill="white"/>'
    columns = {
        "Size (MB)": ("bytes", 1e-6),
        "Time (ms)": ("seconds", 1e3),
        "Loss (%)": ("score", 100),
    }
    for column, (title, (key, unit)) in enumerate(columns.items()):
        left, top = 200 + 185 * column, 34
        yield text(left, 20, title, 'font-weight="bold"')
        for name, rows in results.items():
            values = {form: abs(row[key] - (key == "score")) * unit for form, row in rows.items()}
            yield "" if column else text(8, top + 9, name, 'font-weight="bold"')
            for form, value in values.items():
                width = 130 * value / (max(values.values()) or 1)
                yield "" if column else text(left - 8, top + 9, form, 'text-anchor="end"')
                yield bar(left, top, width, "litert" if form in PEERS else timing.OURS)
                yield text(left + width + 4, top + 9, f"{value:.3g}")
                top += 14
            top += 16
    yield "</svg>\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", type=Path)
    parser.add_argument("--only", nargs="+", choices=TASKS, default=list(TASKS))
    choices = [*list(FORMS)[1:], *PEERS]
    parser.add_argument("--forms", nargs="+", choices=choices, default=choices)
    parser.add_argument("--json", type=Path, metavar="FILE")
    parser.add_argument(
        "--chart", type=Path, metavar="FILE", help="an SVG of size, speed and error"
    )
    options, results = parser.parse_args(), {}
    for name in options.only:
        results[name] = measure(options.models / name, TASKS[name], options.forms)
        for form, row in results[name].items():
            cost = f"{row['bytes'] / 1e6:6.1f} MB {row['seconds'] * 1e3:7.1f} ms"
            print(
                f"{name} {form:16} {cost}  {TASKS[name].score.__name__} {row['score']:.4f}",
                flush=True,
            )
        losses = {form: abs(row["score"] - 1) for form, row in results[name].items()}
        if "int8_calibrated" in losses and (
            peers := [losses[each] for each in PEERS if each in losses]
        ):
            print(
                f"{name} loses {losses['int8_calibrated'] / min(peers):.2f} times what LiteRT does"
            )
    if options.chart:
        write_atomically(options.chart, "\n".join(chart(results)).encode())
    if options.json:
        write_atomically(options.json, json.dumps(results, indent=1).encode())


if __name__ == "__main__":
    main()
