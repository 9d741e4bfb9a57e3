"""One call of an exported function, which can be made on our model and on TensorFlow's alike."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from tf2iree.artifact.description import FunctionDescription, TensorType
from tf2iree.artifact.manifest import SIGNATURE_PREFIX
from tf2iree.artifact.reflection import Kind
from tf2iree.errors import InvalidValueError, MissingAttributeError
from tf2iree.runtime.arguments import choose_trace
from tf2iree.runtime.structures import builder
from tf2iree.support.dtypes import dtype_name
from tf2iree.support.spelling import not_among

_SERVING = f"{SIGNATURE_PREFIX}serving_default"


@dataclass(frozen=True)
class Call:
    function: FunctionDescription
    inputs: tuple[NDArray[Any], ...]
    """In the order of `function.inputs`."""

    @classmethod
    def of(
        cls, traces: Sequence[FunctionDescription], args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> Call:
        """The call of the first trace that takes these arguments."""
        index, arrays = choose_trace(traces, args, kwargs)
        return cls(traces[index], tuple(arrays))

    def __str__(self) -> str:
        types = (str(TensorType(dtype_name(each.dtype), each.shape)) for each in self.inputs)
        return f"{self.function.name}({', '.join(types)})"

    def bind(self, model: Any, inputs: Sequence[Any] | None = None) -> functools.partial[Any]:
        """The call, ready to make. `inputs` stand in for its own, as tensors for example."""
        convention = self.function.convention
        arguments = builder(convention.inputs, self.function.inputs)(inputs or self.inputs)
        if convention.is_signature:
            return functools.partial(_find_function(model, self.function.name), **arguments)
        args: list[Any] = []
        kwargs: dict[str, Any] = {}
        for parameter, value in zip(convention.parameters, arguments, strict=True):
            match parameter.kind:
                case Kind.VAR_POSITIONAL:
                    args += value
                case Kind.VAR_KEYWORD:
                    kwargs |= value
                case Kind.KEYWORD_ONLY:
                    kwargs[parameter.name] = value
                case _:
                    args.append(value)
        return functools.partial(_find_function(model, self.function.name), *args, **kwargs)

    def results(self, result: Any) -> list[Any]:
        """The tensors in what the call returned, in the order of `function.results`."""
        return [functools.reduce(operator.getitem, path, result) for path in self.function.results]


def select_function(
    functions: Sequence[FunctionDescription], name: str | None
) -> list[FunctionDescription]:
    """The traces of that name: by default the serving signature, or else the only export."""
    names = {each.name for each in functions}
    if name is None and len(names) > 1 and _SERVING not in names:
        raise InvalidValueError(f"choose with --function among {', '.join(sorted(names))}")
    if name is None:
        name = _SERVING if _SERVING in names else min(names, default=_SERVING)
    for candidate in (name, SIGNATURE_PREFIX + name):
        if candidate in names:
            return [each for each in functions if each.name == candidate]
    raise InvalidValueError(not_among("function", name, names))


def _find_function(model: Any, name: str) -> Callable[..., Any]:
    try:
        if name.startswith(SIGNATURE_PREFIX):
            return model.signatures[name.removeprefix(SIGNATURE_PREFIX)]
        return functools.reduce(find_child, name.split("."), model)
    except (AttributeError, LookupError):
        raise MissingAttributeError(
            f"the model has no function {name!r}; was the artifact compiled from another?"
        ) from None


def find_child(parent: Any, name: str) -> Any:
    """One step of a path in TensorFlow's object graph, where lists and dicts are objects too."""
    if isinstance(parent, Mapping):
        return parent[name]
    return parent[int(name)] if isinstance(parent, Sequence) else getattr(parent, name)
