"""Checks a `tf` op against TensorFlow's definition of it.

An op that has none passes, as does an attribute that a newer TensorFlow or one of its passes may
have added. Shapes are left to the lowering, since the types of `tf` ops are only hints.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from iree.compiler import ir

from tf2iree.dialects.tf import definitions
from tf2iree.dialects.tf.definitions import Argument, Attribute, OpDefinition
from tf2iree.errors import InvalidValueError
from tf2iree.mlir import types
from tf2iree.support.spelling import counted, did_you_mean

_NUMBERS = (ir.IntegerAttr, ir.BoolAttr)
_CLASSES = {
    "bool": _NUMBERS,
    "int": _NUMBERS,
    "float": (ir.FloatAttr, ir.IntegerAttr),
    "string": (ir.StringAttr,),
    "func": (ir.FlatSymbolRefAttr, ir.SymbolRefAttr),
    "list": (ir.ArrayAttr, ir.DenseI64ArrayAttr, ir.DenseI32ArrayAttr),
}


def verify_tf_op(op: ir.Operation) -> None:
    """Raises an `Error` that says what is wrong, if anything is."""
    if (definition := definitions.find(op.name.removeprefix("tf."))) is None:
        return
    _verify_attributes(op, definition)
    first_of: dict[str, tuple[str, ir.Type]] = {}
    for argument, type_ in (
        *_assign(definition.inputs, [each.type for each in op.operands], "operand"),
        *_assign(definition.outputs, op.results.types, "result"),
    ):
        if not isinstance(type_, ir.ShapedType):
            raise InvalidValueError(f"'{argument.name}' must be a tensor, not {type_}")
        if isinstance(element := type_.element_type, ir.OpaqueType):
            continue  # Resources, lists and strings, whose types say more or less of them.
        if argument.dtype_from:
            other, wanted = first_of.setdefault(argument.dtype_from, (argument.name, element))
            if element != wanted:
                raise InvalidValueError(
                    f"'{other}' is {wanted}, so '{argument.name}' cannot be {element}"
                )
        elif argument.dtype in types.DTYPE_NAMES:
            _verify_dtype(argument, element)


def _verify_dtype(argument: Argument, element: ir.Type) -> None:
    """The rules take indices and sizes of any width."""
    found = types.dtype_of(element)
    is_other_integer = found is not None and found.kind in "iu" and "int" in argument.dtype
    if found is None or (found.name != argument.dtype and not is_other_integer):
        raise InvalidValueError(f"'{argument.name}' must be {argument.dtype}, not {element}")


def _assign(
    arguments: Sequence[Argument], given: Sequence[ir.Type], noun: str
) -> Iterator[tuple[Argument, ir.Type]]:
    """Pairs the types with their arguments, unless several lists make that ambiguous."""
    lists = sum(each.is_list for each in arguments)
    rest = len(given) - (len(arguments) - lists)
    if rest < 0 or (rest and not lists):
        names = f" ({', '.join(each.name for each in arguments)})" if arguments else ""
        wanted = ("at least " if lists else "") + counted(len(arguments) - lists, noun)
        raise InvalidValueError(f"it must have {wanted}{names}, not {len(given)}")
    if lists <= 1:
        repeated = (each for each in arguments for _ in range(rest if each.is_list else 1))
        yield from zip(repeated, given, strict=True)


def _verify_attributes(op: ir.Operation, definition: OpDefinition) -> None:
    attributes, declared = op.attributes, definition.attributes
    for name in attributes:
        if name in declared:
            _verify_kind(declared[name], attributes[name])
        elif not name.startswith("_") and "." not in name:
            # A slip of the pen would silently give the real attribute its default.
            absent = [
                key for key, each in declared.items() if key not in attributes and _is_option(each)
            ]
            if hint := did_you_mean(name, absent, cutoff=0.8):
                raise InvalidValueError(f"it has no attribute '{name}'{hint}")


def _is_option(attribute: Attribute) -> bool:
    """The others follow from the operands, and TensorFlow's own IR leaves them out."""
    return "type" not in attribute.kind and attribute.name != "N"


def _verify_kind(attribute: Attribute, value: ir.Attribute) -> None:
    classes = _CLASSES.get(attribute.kind.partition("(")[0])
    if classes is not None and not isinstance(value, classes):
        raise InvalidValueError(f"'{attribute.name}' takes {attribute.kind}, not {value}")
    if attribute.choices and value.value not in attribute.choices:
        choices = " or ".join(map(repr, attribute.choices))
        raise InvalidValueError(f"'{attribute.name}' takes {choices}, not {value}")
