"""A loaded model's variables, one by one and as a whole."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from tf2iree.artifact import manifest
from tf2iree.artifact.description import TensorType, VariableDescription
from tf2iree.errors import InvalidValueError, MissingKeyError, OutOfMemoryError
from tf2iree.runtime import npz
from tf2iree.runtime.conversion import to_array
from tf2iree.runtime.session import FlatFunction, Session
from tf2iree.support import packed_strings
from tf2iree.support.dtypes import as_array
from tf2iree.support.spelling import not_among

_VERSION_KEY = "__tf2iree_state_version__"
_VERSION = 2


class Variable:
    """A variable of a loaded model. Its value stays on the device between calls."""

    def __init__(self, description: VariableDescription, get: FlatFunction, set_: FlatFunction):
        self._description, self._get, self._set = description, get, set_

    def numpy(self) -> NDArray[Any]:
        """A copy of the current value."""
        return self._get([])[0]

    def assign(self, value: Any) -> None:
        """Replaces the value. It converts as an argument does."""
        where = f"the value of {self._description.name!r}"
        self._set([to_array(value, self._description.type, where, casts_arrays=True)])

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(as_array(self), dtype)

    def __repr__(self) -> str:
        return f"<Variable {self._description.name!r}: {self._description.type}>"


class Variables(Mapping[str, Variable]):
    """The variables that can change, by name. One with several names is there under each."""

    def __init__(
        self,
        session: Session,
        descriptions: Sequence[VariableDescription],
        accessors: Mapping[str, FlatFunction],
    ) -> None:
        self._session = session
        self._stored = [each for each in descriptions if not each.is_folded]
        self._folded = {name for each in descriptions if each.is_folded for name in each.names}
        self._by_name: dict[str, Variable] = {}
        for each in self._stored:
            getter, setter = manifest.accessor_names(each.name)
            if getter not in accessors or setter not in accessors:
                raise InvalidValueError(f"the artifact lacks the accessors of {each.name!r}")
            variable = Variable(each, accessors[getter], accessors[setter])
            self._by_name |= dict.fromkeys(each.names, variable)

    def __getitem__(self, name: str) -> Variable:
        if name in self._by_name:
            return self._by_name[name]
        if name in self._folded:
            raise MissingKeyError(
                f"no export writes the variable {name!r}, so it was folded into a constant; "
                f"to keep it, compile with assignable=[{name!r}]"
            )
        raise MissingKeyError(not_among("variable", str(name), self._by_name))

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self._by_name)

    def __repr__(self) -> str:
        return repr(self._by_name)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes all values, as they are between two calls, to an `.npz` file."""
        with self._session.turn():
            arrays = {each.name: self[each.name].numpy() for each in self._stored}
        with _copying_state():
            for each in self._stored:
                if each.type.dtype == "string":
                    arrays[each.name] = packed_strings.pack(as_array(arrays[each.name]))
            version = manifest.version_for(each.type for each in self._stored)
            npz.write_npz(path, {_VERSION_KEY: np.array(version), **arrays})

    def restore(self, path: str | os.PathLike[str]) -> None:
        """Takes all values from a file of `save`. If any does not fit, none changes."""
        with _copying_state(), npz.open_npz(path) as members:
            if _VERSION_KEY in members:
                _check_version(members.pop(_VERSION_KEY), path)
            if misfit := self._misfit({key: member.type for key, member in members.items()}):
                raise InvalidValueError(f"'{path}' is not a state of this model: {misfit}")
            arrays = {
                each.name: _read(members[npz.key_of(each.name)], each) for each in self._stored
            }
        with self._session.turn():
            for name, array in arrays.items():
                self[name].assign(array)

    def reset(self) -> None:
        """Gives every variable the value that it was compiled with."""
        self._session.reset()

    def _misfit(self, found: Mapping[str, TensorType]) -> str:
        wanted = {npz.key_of(each.name): each.type for each in self._stored}
        for key in sorted(found.keys() - wanted.keys()):
            return not_among("variable", key, wanted)
        for key, type_ in wanted.items():
            if key not in found:
                return f"{key!r} is missing"
            has_dtype = found[key].dtype == npz.stored_dtype(type_.dtype)
            if not has_dtype or not type_.as_held().admits(found[key].shape or ()):
                return f"{key!r} is {found[key]}, not {type_}"
        return ""


def _read(member: npz.Member, variable: VariableDescription) -> NDArray[Any]:
    if variable.type.dtype != "string":
        return member.read()
    strings = packed_strings.unpack(member.read())
    return to_array(strings, variable.type, f"the value of {variable.name!r}", casts_arrays=True)


@contextmanager
def _copying_state() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise OutOfMemoryError("a copy of the model's state does not fit in memory") from None


def _check_version(member: npz.Member, path: str | os.PathLike[str]) -> None:
    version = member.read().tolist() if member.type.shape == () else member.type
    if version not in range(1, _VERSION + 1):
        raise InvalidValueError(
            f"'{path}' has format version {version!s:.20}, and this release reads up to version "
            f"{_VERSION}; upgrade tf2iree"
        )
