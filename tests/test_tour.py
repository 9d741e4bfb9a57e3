"""The IR in docs/tour.md is current. To update it: python tests/test_tour.py"""

import re
import textwrap
from pathlib import Path

import tf2iree
from tf2iree.framework import stages
from tf2iree.mlir import printing
from tf2iree.tf_bridge.sources import read_source

PAGE = Path(__file__).parents[1] / "docs" / "tour.md"


def shortened(module):
    """Leaves out reflection data, the variables' getters and setters, and the kernels' code."""
    text = textwrap.dedent(
        "\n".join(printing.outline(module).split("module", 1)[1].splitlines()[1:-1])
    )
    text = re.sub(r'^func\.func @"variables/.*?^}\n?', "", text, flags=re.MULTILINE | re.DOTALL)
    text = re.sub(
        r"^(stream\.executable .*?\{)\n.*?^}", r"\1 ... }", text, flags=re.MULTILINE | re.DOTALL
    )
    text = re.sub(
        r"^(func\.func .*) attributes \{.*\} \{$",
        r"\1 attributes {...} {",
        text,
        flags=re.MULTILINE,
    )
    text = re.sub(r"(__inference_\w+)_\d+", r"\1", text)
    return re.sub(r"(matmul_\d+x\d+)_[0-9a-f]+", r"\1", text).rstrip() + "\n"


def snapshots(page):
    names = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    module = read_source(names["model"], exported_names=["predict"])
    yield shortened(module)
    passes = tf2iree.PassManager("tf-to-iree{cpu=x86-64-v3}").passes
    for name in stages.NAMES:
        span = stages.span(name, passes)
        tf2iree.PassManager(passes[span.start : span.stop]).run(module)
        yield shortened(module)


def current(page):
    texts = snapshots(page)
    return re.sub(r"```mlir\n.*?```", lambda _: f"```mlir\n{next(texts)}```", page, flags=re.DOTALL)


def test_the_tour_shows_the_ir_of_each_stage():
    page = PAGE.read_text(encoding="utf-8")
    assert page.count("```mlir") == 1 + len(stages.NAMES)
    assert page == current(page), __doc__


if __name__ == "__main__":
    PAGE.write_text(current(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
