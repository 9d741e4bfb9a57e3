"""Ops that are defined in Python. Their builders and verifiers follow from the definitions."""

from __future__ import annotations

import dataclasses
import functools
import inspect
import re
import typing
from abc import ABC
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Any, ClassVar, Literal, Self, TypeVar

from iree.compiler import ir

from tf2iree import arrays as xp
from tf2iree.arrays import Array, Shape, Size, values
from tf2iree.errors import InvalidTypeError, InvalidValueError
from tf2iree.mlir import exports, ops
from tf2iree.mlir.context import declare_dialect
from tf2iree.mlir.types import DType
from tf2iree.support.spelling import counted, did_you_mean

Definition = TypeVar("Definition", bound="type[Op]")

_DEFINITIONS: dict[str, type[Op]] = {}


@dataclass(frozen=True)
class Op(ABC):
    """A pure op on lowered tensors. Its fields are its attributes, and its docstring its manual.

    A subclass has a `name`, such as `"my.swish"`, and a method `lower`. That takes the operands as
    arrays, which also names them, and computes the result with `tf2iree.arrays`. Calling an
    instance on arrays emits the op.

    In the IR, one more operand comes last, as in `linalg`: an empty tensor with the result's type
    and sizes. `lower` gets it if it has a keyword-only parameter `result`.
    """

    name: ClassVar[str]
    lower: ClassVar[Callable[..., Array]]

    def verify(self, *operands: Any) -> None:
        """Refuses wrong operands or attributes, with `xp.refuse`, `xp.same_size` and their like."""
        return

    def result_shape(self, *operands: Any) -> Shape:
        """Gives the shape of the result. By default, it is the first operand's."""
        return operands[0].shape

    def result_dtype(self, *operands: Any) -> DType | None:
        """Gives the result's dtype, or `None` to allow any. By default, the first operand's."""
        return operands[0].dtype

    @classmethod
    def of(cls, op: ir.Operation) -> Self:
        """Reads the attributes of an op of this kind."""
        hints = attribute_hints(cls)
        for name in op.attributes:
            if name not in hints and "." not in name:  # Those of a dialect may stand on any op.
                xp.refuse(f"it has no attribute '{name}'{did_you_mean(name, hints)}")
        given = {name: ops.attribute(op, name) for name in hints if name in op.attributes}
        for field in dataclasses.fields(cls):
            if field.name not in given and field.default is dataclasses.MISSING:
                xp.refuse(f"the attribute '{field.name}' is missing")
        for name, value in given.items():
            if not _admits(hints[name], value):
                xp.refuse(f"the attribute '{name}' takes {spell_hint(hints[name])}, not {value!r}")
        return cls(**given)

    def __call__(self, *operands: Array) -> Array:
        if len(operands) != len(names := operand_names(type(self))):
            xp.refuse(f"{self.name} takes {counted(len(names), 'operand')}, not {len(operands)}")
        try:
            self.verify(*operands)
        except InvalidValueError as error:
            error.args = (f"{self.name}: {error}",)
            raise
        dtype = self.result_dtype(*operands) or operands[0].dtype
        return emit(self, operands, self.result_shape(*operands), dtype)


def define_op(definition: Definition) -> Definition:
    """Registers a subclass of `Op`, so that it is verified, optimised around and lowered."""
    if not (isinstance(definition, type) and issubclass(definition, Op)):
        raise InvalidTypeError(f"{definition!r} must be a subclass of tf2iree.ir.Op")
    label, name = definition.__name__, getattr(definition, "name", "")
    if not re.fullmatch(r"\w+\.[\w.]+", name) or name.startswith("tf."):
        raise InvalidValueError(f'{label} needs a name in a dialect of its own, as "my.swish"')
    if not hasattr(definition, "lower") or not operand_names(definition):
        raise InvalidTypeError(f"{label} needs a method `lower(self, x, ...)`")
    if "__dataclass_fields__" not in vars(definition) and inspect.get_annotations(definition):
        raise InvalidTypeError(f"{label} has attributes, so it needs @dataclass(frozen=True)")
    if name in _DEFINITIONS:
        raise InvalidValueError(f"'{name}' is already defined, by {_DEFINITIONS[name].__module__}")
    declare_dialect(name.partition(".")[0])
    _DEFINITIONS[name] = definition
    return definition


def all_definitions() -> Mapping[str, type[Op]]:
    return _DEFINITIONS


def is_defined(name: str) -> bool:
    return name in _DEFINITIONS


def operand_names(definition: type[Op]) -> list[str]:
    _, *parameters = inspect.signature(definition.lower).parameters.values()
    return [each.name for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD]


def emit(op: Op, operands: Sequence[Array], shape: Sequence[Size], dtype: DType) -> Array:
    """Emits an op whose operands have been checked, or else its lowering.

    The IR's integers have no sign, and IREE cannot hold an empty tensor, so an op on such tensors
    or on complex ones is lowered at once.
    """
    if 0 in shape:
        return xp.zeros(shape, dtype)
    arrays = [*operands, xp.empty(shape, dtype)]
    if any(0 in x.shape or x.kind in "uc" for x in arrays):
        return lowered(op, arrays)
    fields = {field.name: getattr(op, field.name) for field in dataclasses.fields(op)}
    attributes = {name: value for name, value in fields.items() if value is not None}
    return values.emit(op.name, [*map(xp.to_value, arrays)], tuple(shape), dtype, **attributes)


def lowered(op: Op, arrays: Sequence[Array]) -> Array:
    """The op's plain form. The last array is the empty result."""
    *operands, empty = arrays
    wants_result = "result" in inspect.signature(op.lower).parameters
    result = op.lower(*operands, result=empty) if wants_result else op.lower(*operands)
    if not isinstance(result, Array) or (result.dtype, result.ndim) != (empty.dtype, empty.ndim):
        xp.refuse(f"its lowering gives {result!r}, not {empty}")
    return result


def verify_op(op: ir.Operation) -> None:
    """Raises an `Error` unless the op fits its definition. Unknown sizes are taken to fit."""
    definition = _DEFINITIONS[op.name]
    names = [*operand_names(definition), "the empty result"]
    if (len(op.operands), len(op.results)) != (len(names), 1):
        xp.refuse(f"it takes {', '.join(names)}, and gives one result")
    if op.result.type != op.operands[-1].type:
        xp.refuse(f"its result is a {op.result.type}, and its last operand is not")
    instance, scratch = definition.of(op), ir.Module.create()
    with ir.InsertionPoint(scratch.body):
        block = ops.body(exports.create_function("scratch", [x.type for x in op.operands], [], {}))
    with xp.building(ir.InsertionPoint(block)):
        *operands, result = map(xp.from_value, block.arguments)
        instance.verify(*operands)
        shape = instance.result_shape(*operands)
        xp.same_shape(shape, result.shape, message="the result has the wrong shape")
        if (dtype := instance.result_dtype(*operands)) is not None and dtype != result.dtype:
            xp.refuse(f"its result must be {dtype}, not {result.dtype}")


def spell_hint(hint: Any) -> str:
    """An attribute's type, as a manual words it."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (typing.Union, UnionType):
        return " or ".join(spell_hint(each) for each in arguments if each is not NoneType)
    if origin is Literal:
        return " or ".join(map(repr, arguments))
    if origin is tuple:
        return f"{'list' if arguments[-1] is ... else 'pair'} of {spell_hint(arguments[0])}"
    return (origin or hint).__name__


def _admits(hint: Any, value: object) -> bool:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (typing.Union, UnionType):
        return any(_admits(each, value) for each in arguments)
    if origin is Literal:
        return value in arguments
    if origin is not tuple:
        return isinstance(value, (float, int) if hint is float else origin or hint)
    if not isinstance(value, tuple):
        return False
    hints = [arguments[0]] * len(value) if arguments[-1] is ... else arguments
    return len(hints) == len(value) and all(map(_admits, hints, value))


@functools.cache
def attribute_hints(definition: type[Op]) -> dict[str, Any]:
    hints = typing.get_type_hints(definition)
    return {field.name: hints[field.name] for field in dataclasses.fields(definition)}
