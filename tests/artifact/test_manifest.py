import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tf2iree import Error
from tf2iree.artifact import manifest, sip
from tf2iree.artifact.description import TargetDescription, TensorType, VariableDescription
from tf2iree.artifact.reflection import (
    Constant,
    Convention,
    Dict,
    Kind,
    List,
    NamedTuple,
    Parameter,
    Tensor,
    Tuple,
)

CONVENTION = Convention(
    (
        Parameter("x", Tensor("image")),
        Parameter("pair", Tuple((Constant(None), Tensor()))),
        Parameter("gain", Constant(3.0), Kind.KEYWORD_ONLY, default=Constant(2.0)),
    ),
    Dict({"y": NamedTuple("Point", {"b": Tensor(), "a": List(())})}),
)
IMAGE, FLAG = TensorType("float32", (None, 3)), TensorType("bool", ())
ENTRIES = {
    "sip": sip.mangle([(0,), (1, 1)], [("y", 0)]),
    manifest.FUNCTION_KEY: manifest.write_function(CONVENTION, [IMAGE, FLAG], [IMAGE]),
}


def test_function_round_trip():
    function = manifest.read_function("child.step$2", ENTRIES)
    assert function.name == "child.step"
    assert function.convention == CONVENTION
    assert function.inputs == {(0,): IMAGE, (1, 1): FLAG}
    assert function.results == {("y", 0): IMAGE}


def test_variables_and_target_round_trip():
    variables = (VariableDescription("a", IMAGE, True, ("b",)), VariableDescription("c", FLAG))
    assert manifest.read_variables(manifest.write_variables(variables)) == variables
    target = TargetDescription("cpu", "x86_64", ("avx2",), "3.14.0")
    assert manifest.read_target(manifest.write_target(target)) == target


def test_a_later_format_version_names_the_way_out():
    with pytest.raises(Error, match=r"format version 3.*upgrade tf2iree"):
        manifest.read_target('{"version": 3}')


def test_paths_must_match_the_convention():
    with pytest.raises(Error, match=r"disagree on \[1, 0\]"):
        manifest.read_function("f", ENTRIES | {"sip": sip.mangle([(0,), (1, 0)], [("y", 0)])})


def test_deep_nesting_is_refused():
    with pytest.raises(Error, match="reflection data cannot be read"):
        manifest.read_variables("[" * 100_000)


def slots(data):
    """Each place in parsed JSON that holds a value."""
    if isinstance(data, dict | list):
        for key in data if isinstance(data, dict) else range(len(data)):
            yield data, key
            yield from slots(data[key])


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.integers(0, 999), st.sampled_from([None, True, -1, 1.5, "", "x", [], [[]], {}, {"a": 1}]))
def test_damaged_data_is_refused_or_describes_a_function(position, value):
    data = json.loads(ENTRIES[manifest.FUNCTION_KEY])
    places = list(slots(data))
    container, key = places[position % len(places)]
    container[key] = value
    try:
        function = manifest.read_function("f", ENTRIES | {manifest.FUNCTION_KEY: json.dumps(data)})
    except Error as error:
        assert "reflection data cannot be read" in str(error)
    else:
        assert list(function.inputs) == [(0,), (1, 1)]
