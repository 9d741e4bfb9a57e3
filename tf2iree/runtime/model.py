"""`tf2iree.load`, and the model that it gives."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from tf2iree.artifact import manifest
from tf2iree.artifact.folder import is_library
from tf2iree.errors import (
    InvalidTypeError,
    InvalidValueError,
    MissingAttributeError,
    MissingKeyError,
)
from tf2iree.runtime.devices import parse_device
from tf2iree.runtime.function import Function
from tf2iree.runtime.library import Library
from tf2iree.runtime.program import Instance, Program, Source
from tf2iree.runtime.session import Session, flat_function
from tf2iree.runtime.variables import Variables
from tf2iree.runtime.vmfb import Vmfb
from tf2iree.support.spelling import not_among


def load(artifact: Source, device: str | None = None, threads: int | None = None) -> Model:
    """Loads a `.vmfb` or a C library. Each load has variables of its own.

    Args:
        artifact: The file or the library's folder, which must not change while the model lives, or
            the file's bytes.
        device: `cpu`, `vulkan`, `cuda`, or one of several such as `cuda:1`. By default, the first
            one of the kind that the artifact was compiled for.
        threads: How many threads a call uses on the CPU. By default, one for each core that the
            process may use, within its CPU quota.
    """
    return Model(open_program(artifact), device, threads)


def open_program(source: Source) -> Program:
    if isinstance(source, str | os.PathLike) and is_library(Path(source)):
        return Library(Path(source))
    return Vmfb(source)


def _start(program: Program, device: str | None, threads: int | None) -> Instance:
    kind, index = parse_device(program.device_kind if device is None else device)
    if program.target and kind != program.device_kind:
        raise InvalidValueError(
            f"the artifact was compiled for {program.target.name}, and cannot run on {kind}; "
            f"compile it again with target={kind!r}"
        )
    return program.start(kind, index, threads)


class Namespace:
    """A module of the saved model. Its members are attributes, and items of lists and dicts."""

    def __init__(
        self, functions: Mapping[str, Function], variables: Variables, names: set[str], prefix: str
    ) -> None:
        # Mangled names leave all plain ones to the model.
        self.__functions, self.__variables = functions, variables
        self.__names, self.__prefix = names, prefix
        self.__call = functions.get(f"{prefix}__call__")

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if self.__call is None:
            message = not_among("function", f"{self.__prefix}__call__", self.__functions)
            raise InvalidTypeError(f"the model cannot be called itself: {message}")
        return self.__call(*args, **kwargs)

    def __getitem__(self, key: str | int) -> Any:
        path = f"{self.__prefix}{key}"
        if path in self.__functions:
            return self.__functions[path]
        if path in self.__names:
            return self.__variables[path]
        if any(name.startswith(f"{path}.") for name in self.__names):
            return Namespace(self.__functions, self.__variables, self.__names, f"{path}.")
        raise MissingKeyError(not_among("function", path, self.__functions))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_Namespace__"):  # `copy` asks before it has filled the instance.
            raise MissingAttributeError(name)
        try:
            member = self[name]
        except MissingKeyError as error:
            raise MissingAttributeError(str(error)) from None
        setattr(self, name, member)  # The next look-up is Python's own.
        return member

    def __dir__(self) -> Iterable[str]:
        inside = [name for name in self.__names if name.startswith(self.__prefix)]
        steps = {name.removeprefix(self.__prefix).partition(".")[0] for name in inside}
        return {name for name in {*steps, *vars(self)} if name.isidentifier() and name[0] != "_"}

    def __repr__(self) -> str:
        names = sorted(name for name in self.__names if name.startswith(self.__prefix))
        functions = [name for name in names if name in self.__functions]
        noun = "functions" if functions else "variables"
        return f"<tf2iree model with the {noun} {functions or names}>"

    __iter__ = None  # Python would try to iterate through `__getitem__`.


class Model(Namespace):
    """A loaded model. Its functions have the attribute paths that `tf.saved_model.load` gives.

    `model["child.step"]` is `model.child.step`, for any name that `tf2iree inspect` lists.
    """

    signatures: Mapping[str, Function]
    variables: Variables

    def __init__(self, program: Program, device: str | None, threads: int | None) -> None:
        session = Session(program, _start(program, device, threads))
        traces = defaultdict(list)
        for number, (_, description, _) in enumerate(program.exports):
            traces[description.name].append(flat_function(session, number, description))
        accessors = {name: flat[0] for name, flat in traces.items()}
        names = dict.fromkeys(each.name for each in program.describe().functions)
        functions = {name: Function(traces[name]) for name in names}

        self.variables = Variables(session, program.variables, accessors)
        self.signatures = _Signatures(
            (name.removeprefix(manifest.SIGNATURE_PREFIX), function)
            for name, function in functions.items()
            if name.startswith(manifest.SIGNATURE_PREFIX)
        )
        paths = {*functions, *(name for each in program.variables for name in each.names)}
        super().__init__(functions, self.variables, paths, "")


class _Signatures(dict[str, Function]):
    def __missing__(self, key: str) -> Function:
        raise MissingKeyError(not_among("signature", str(key), self))
