"""Properties of pipeline strings: they round-trip, and no text crashes the parser."""

import contextlib
from dataclasses import dataclass
from typing import Literal

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import tf2iree
from tf2iree import PassManager


@dataclass(frozen=True)
class EveryOption(tf2iree.Pass):
    name = "every-option"
    flag: bool = False
    count: int = 0
    rate: float = 1.0
    text: str = "default"
    maybe: str | None = None
    mode: Literal["fast", "exact"] = "fast"
    sizes: tuple[int, ...] = (1,)
    names: tuple[str, ...] = ()

    def run(self, module):
        pass


@pytest.fixture(autouse=True)
def _register(scratch_registry):
    tf2iree.register_pass(EveryOption)


shared_registry = settings(
    max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
texts = st.text(max_size=6) | st.text("{}(),= '\"\\\na", max_size=6)
python_passes = st.builds(
    EveryOption,
    flag=st.booleans(),
    count=st.integers(),
    rate=st.floats(allow_nan=False),
    text=texts,
    maybe=st.none() | texts,
    mode=st.sampled_from(["fast", "exact"]),
    sizes=st.lists(st.integers(), max_size=3).map(tuple),
    names=st.lists(texts, max_size=3).map(tuple),
)
native_passes = st.sampled_from(
    [
        "cse",
        "canonicalize{max-iterations=3 top-down=false}",
        "func.func(cse,loop-invariant-code-motion)",
        "util.func(cse)",
    ]
)


@shared_registry
@given(st.lists(python_passes | native_passes, max_size=4))
def test_a_pipeline_prints_as_a_string_that_parses_back(steps):
    manager = PassManager(steps)
    assert PassManager(str(manager)) == manager


TOKENS = [
    *"{}(),= '\"\\\n\0é",
    *("builtin.module(", "func.func(", "cse", "cse{", "canonicalize{", "max-iterations=", "-1"),
    *("every-option{", "count=", "rate=", "flag", "names=", "sizes=", "mode=", "1e999", "\ud800"),
]


@shared_registry
@given(st.lists(st.sampled_from(TOKENS), max_size=10).map("".join) | st.text(max_size=20))
def test_any_text_is_a_pipeline_or_an_error(text):
    manager = None
    with contextlib.suppress(tf2iree.Error):
        manager = PassManager(text)
    assert manager is None or PassManager(str(manager)) == manager


def test_values_as_mlir_spells_them():
    (parsed,) = PassManager("""every-option{flag sizes={2, 3} text='a b' names=x,"y,z"}""")
    assert parsed == EveryOption(flag=True, sizes=(2, 3), text="a b", names=("x", "y,z"))
