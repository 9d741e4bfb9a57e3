"""Every rule has cases, and docs/ops.md lists them. Update it: python -m tests.ops.test_coverage"""

import collections
import functools
from pathlib import Path

import tensorflow as tf

from tf2iree.passes.lower.registry import rules

from .test_ops import CASES, traced

PAGE = Path(__file__).parents[2] / "docs" / "ops.md"
MARK = "<!-- Generated from the cases in tests/ops by `python -m tests.ops.test_coverage`. -->\n"
DATA_ATTRIBUTES = {"T", "Tparams", "Tvalues", "SrcT", "DstT", "dtype", "element_dtype"}
SHORT_NAMES = {"bfloat": "bf", "float": "f", "uint": "u", "int": "i", "complex": "c"}


@functools.cache
def coverage():
    """For each op type with a rule, the dtypes of its data in each variant of the cases."""
    # An op whose name starts with `_` is made by a pass, and tested through those it stands for.
    found = {name: collections.defaultdict(set) for name in rules() if not name.startswith("_")}
    for _, case, variant in CASES.values():
        if variant != "constant":
            graph = traced(case, variant).get_concrete_function().graph.as_graph_def()
            inner = (node for function in graph.library.function for node in function.node_def)
            for node in (*graph.node, *inner):
                if node.op in found:
                    found[node.op][variant] |= data_dtypes(node)
    return found


def data_dtypes(node):
    typed = {name: value.type for name, value in node.attr.items() if value.type}
    numbers = [typed[name] for name in DATA_ATTRIBUTES & typed.keys()] or typed.values()
    return {tf.as_dtype(number).name for number in numbers} - {"variant", "string", "resource"}


def short_name(dtype):
    for long, short in SHORT_NAMES.items():
        dtype = dtype.replace(long, short)
    return dtype


def table():
    yield f"{len(coverage())} op types have a rule.\n"
    yield "| Op | Tested dtypes | Tested sizes |\n|---|---|---|"
    for op_type, variants in sorted(coverage().items()):
        names = map(short_name, set().union(*variants.values()))
        dtypes = sorted(names, key=lambda name: (name.rstrip("0123456789"), len(name), name))
        yield f"| `{op_type}` | {', '.join(dtypes)} | {', '.join(sorted(variants))} |"


def current_page():
    head, _ = PAGE.read_text().split(MARK)
    return "\n".join([head + MARK, *table(), ""])


def test_every_rule_has_a_case_with_known_sizes_and_one_with_unknown_sizes():
    assert {op: list(variants) for op, variants in coverage().items() if len(variants) < 2} == {}
    assert len(coverage()) >= 350


def test_the_page_of_supported_ops_is_current():
    assert PAGE.read_text() == current_page(), __doc__


if __name__ == "__main__":
    PAGE.write_text(current_page())
