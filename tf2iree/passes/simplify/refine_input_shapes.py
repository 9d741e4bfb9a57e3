"""`tf-refine-input-shapes`: sizes that the user or a function's attribute knows."""

from __future__ import annotations

import numbers
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from iree.compiler import ir

from tf2iree import attributes
from tf2iree.artifact import reflection
from tf2iree.dialects.tf import functions
from tf2iree.errors import InvalidTypeError, InvalidValueError
from tf2iree.framework.base import Pass
from tf2iree.framework.registry import register_pass
from tf2iree.mlir import exports, ops, types
from tf2iree.mlir.signatures import match_types
from tf2iree.support.spelling import not_among

Shape = tuple[int | None, ...]


@register_pass
@dataclass(frozen=True)
class RefineInputShapes(Pass):
    """Fixes unknown sizes of arguments, from `shapes` and from the attribute `tf._input_shapes`.

    With `shapes=image:1x224x?x3`, each export's input named `image` goes from
    `tensor<?x?x?x3xf32>` to `tensor<1x224x?x3xf32>`. An input answers to the names of its
    parameter, its dict key and its `tf.TensorSpec`. A trace whose input cannot have the shape is
    left alone, but some input must be able to.
    """

    name = "tf-refine-input-shapes"
    stage = "simplify"
    shapes: tuple[str, ...] = ()
    """Each is an input's name, a colon, and its sizes; `?` leaves one open."""

    def run(self, module: ir.Module) -> None:
        for function in functions.defined(module).values():
            declared = ops.attribute(function, f"tf.{attributes.INPUT_SHAPES}", ())
            for argument, shape in zip(ops.body(function).arguments, declared, strict=False):
                if shape is not None and types.holds_data(argument.type):
                    _refine(argument, shape)

        inputs: dict[str, list[ir.Value]] = {}
        for function, _ in exports.exports(module):
            if self.shapes:
                for name, argument in _named_inputs(function):
                    inputs.setdefault(name, []).append(argument)
        for name, shape in map(_parse, self.shapes):
            if name not in inputs:
                raise InvalidValueError(f"shapes: {not_among('input', name, inputs)}")
            refined = [argument for argument in inputs[name] if _refine(argument, shape)]
            if not refined:
                type_ = types.describe(inputs[name][0].type)
                raise InvalidValueError(f"input '{name}' is {type_}, so it cannot be {list(shape)}")
        match_types(module)


def spell_shapes(shapes: Mapping[str, Sequence[int | None]]) -> tuple[str, ...]:
    """The pass's option for the `shapes` argument of `tf2iree.compile`."""
    try:
        return tuple(f"{name}:{'x'.join(map(_spell, sizes))}" for name, sizes in shapes.items())
    except (AttributeError, TypeError):
        raise InvalidTypeError(
            f"shapes maps names to sizes, such as {{'image': (1, 224, None, 3)}}, not {shapes!r}"
        ) from None


def _spell(size: object) -> str:
    if size is not None and not isinstance(size, numbers.Integral):
        raise TypeError
    return "?" if size in (None, -1) else str(size)


def _parse(text: str) -> tuple[str, Shape]:
    name, colon, sizes = text.rpartition(":")
    if not colon or not re.fullmatch(r"((\?|[0-9]{1,18})(x(\?|[0-9]{1,18}))*)?", sizes):
        raise InvalidValueError(f"'{text}' is not a name and a shape, such as image:1x224x?x3")
    return name, tuple(None if size == "?" else int(size) for size in sizes.split("x") if size)


def _refine(argument: ir.Value, shape: Shape) -> bool:
    """Adds what `shape` knows to the argument's type, unless the two disagree."""
    known = types.shape_of(argument.type)
    known = shape if known is None else known
    if len(known) != len(shape):
        return False
    sizes = [{old, new} - {None} for old, new in zip(known, shape, strict=True)]
    if any(len(each) > 1 for each in sizes):
        return False
    merged = [each.pop() if each else None for each in sizes]
    argument.set_type(types.tensor_type(merged, argument.type.element_type))
    return True


def _named_inputs(function: ir.Operation) -> Iterator[tuple[str, ir.Value]]:
    text = ops.attribute(function, reflection.CONVENTION_ATTRIBUTE)
    convention = reflection.Convention.from_json(text) if text else None
    arguments = ops.body(function).arguments
    for argument, own in zip(arguments, exports.argument_attributes(function), strict=True):
        path = [step.value for step in own.get(exports.INDEX_PATH, ())]
        names = {step for step in path[-1:] if isinstance(step, str)}
        if convention and path:
            leaf = convention.inputs
            for step in path:
                leaf = dict(reflection.children(leaf))[step]
            if isinstance(leaf, reflection.Tensor) and leaf.name:
                names.add(leaf.name)
            if len(path) == 1 and isinstance(path[0], int):
                names.add(convention.parameters[path[0]].name)
        yield from ((name, argument) for name in names)
