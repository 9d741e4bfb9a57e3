import pytest
from frontend.models import v1
from tensorflow.python.eager.polymorphic_function import attributes as theirs

from tf2iree import attributes as ours


def test_names_and_allowlists_are_tensorflows():
    def constants(module):
        return {name: value for name, value in vars(module).items() if name[0].isupper()}

    assert constants(theirs).items() <= constants(ours).items()


@pytest.mark.parametrize(
    "value", [True, 1, 0, 1.5, "é", b"\xff", [], [True, 2, 0.5, "a", b"b"], v1.AttrValue(i=3)]
)
def test_a_value_is_parsed_as_in_tensorflow(value):
    given = {ours.NO_INLINE: value}
    assert ours.parse_func_attrs(given) == theirs.parse_func_attrs(given)


@pytest.mark.parametrize("value", [None, (1,), [[1]], {}])
def test_any_other_type_is_refused(value):
    with pytest.raises(ValueError, match="'_noinline' takes"):
        ours.parse_func_attrs({ours.NO_INLINE: value})


def test_a_name_must_be_in_the_allowlist():
    assert ours.parse_func_attrs({ours.XLA_COMPILE: True})[ours.XLA_COMPILE].b
    for allowlist in (ours.POLYMORPHIC_FUNCTION_ALLOWLIST, []):
        with pytest.raises(ValueError, match="_XlaMustCompile"):
            ours.parse_func_attrs({ours.XLA_COMPILE: True}, allowlist)
