import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tf2iree import Error
from tf2iree.artifact import sip

VECTORS = [
    ([], [], "I1!R1!"),
    ([], [()], "I1!R3!_0"),
    ([(0,)], [], "I8!S5!k0_0R1!"),
    ([(0,), (1,)], [()], "I12!S9!k0_0k1_1R3!_0"),
    ([(0, "x"), (0, "y")], [()], "I23!S19!k0D13!K2!x_0K2!y_1R3!_0"),
    ([(0,), (1,)], [("x",)], "I12!S9!k0_0k1_1R10!D7!K2!x_0"),
    ([(0,), (1,)], [("x",), ("x_squared",)], "I12!S9!k0_0k1_1R26!D22!K2!x_0K10!x_squared_1"),
    ([(0,), (1,)], [(0,), (1,), (2,)], "I12!S9!k0_0k1_1R17!S13!k0_0k1_1k2_2"),
    ([(0,), (1,)], [(0,), (1, "a"), (1, "b")], "I12!S9!k0_0k1_1R27!S23!k0_0k1D13!K2!a_1K2!b_2"),
    ([(10,), (2,)], [("é",), ("z",)], "I14!S10!k2_1k10_0R18!D14!K2!z_1K3!é_0"),
]


@pytest.mark.parametrize(("inputs", "results", "text"), VECTORS)
def test_vector(inputs, results, text):
    assert sip.mangle(inputs, results) == text
    assert sip.parse(text) == (tuple(inputs), tuple(results))


@pytest.mark.parametrize(
    ("paths", "message"),
    [
        ([(-1,)], "argument 0 has a negative index"),
        ([(0,), ("x",)], "argument 1 mixes integer and string keys"),
        ([(0,), (0,)], "argument 1 repeats that of argument 0"),
        ([(0, 1), (0,)], "argument 0 extends that of argument 1"),
        ([(0,) * 65], "nested more than 64 deep"),
    ],
)
def test_paths_that_form_no_structure(paths, message):
    with pytest.raises(Error, match=message):
        sip.mangle(paths, [])


def paths_of(structure, prefix=()):
    if structure is None:
        return [prefix]
    return [path for step, child in structure.items() for path in paths_of(child, (*prefix, step))]


index_paths = st.recursive(
    st.none(),
    lambda child: (
        st.dictionaries(st.integers(0, 20), child, max_size=4)
        | st.dictionaries(st.text(max_size=4), child, max_size=4)
    ),
    max_leaves=8,
).flatmap(lambda structure: st.permutations(paths_of(structure)))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(index_paths, index_paths)
def test_round_trip(inputs, results):
    assert sip.parse(sip.mangle(inputs, results)) == (tuple(inputs), tuple(results))


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.sampled_from([text for _, _, text in VECTORS]),
    st.integers(0, 50),
    st.integers(0, 3),
    st.text("IRSDKk_!0129-x", max_size=3),
)
def test_damaged_text_is_refused_or_is_another_signature(text, start, length, patch):
    damaged = text[:start] + patch + text[start + length :]
    try:
        signature = sip.parse(damaged)
    except Error as error:
        assert "is not a SIP signature" in str(error)
    else:
        assert sip.mangle(*signature) == damaged


def test_deep_nesting_is_refused():
    value = "_0"
    for _ in range(2000):
        value = f"S{len(value) + 3}!k0{value}"
    with pytest.raises(Error, match="nested more than 64 deep"):
        sip.parse(f"I{len(value) + 1}!{value}R1!")
