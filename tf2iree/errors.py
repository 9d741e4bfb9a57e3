"""Every failure is an `Error`, and also the built-in exception that Python code expects."""

from __future__ import annotations

import os
import traceback
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

_NOT_PLUGINS = (f"{Path(__file__).parent}{os.sep}", f"{Path(os.__file__).parent}{os.sep}", "<")
"""How the files of this package and of Python's own library begin."""


class Error(Exception):
    """A failure whose message names the cause and the way out."""


class InvalidValueError(Error, ValueError):
    """An argument, option or file has the right type and the wrong contents."""


class InvalidTypeError(Error, TypeError):
    """An argument has the wrong type, or a call has the wrong arguments."""


class ArgumentError(InvalidTypeError, ValueError):
    """A call's arguments have the wrong structure, dtype or shape."""


class OutOfMemoryError(InvalidValueError, MemoryError):
    """Loading or calling a model needs more memory than the system gives."""

    @classmethod
    def of_call(cls, function: str, reason: str, *, has_run: bool) -> OutOfMemoryError:
        when = " for its results, after it had made its updates" if has_run else ""
        return cls(
            f"{function!r} ran out of memory{when} ({reason}); pass smaller inputs, and check "
            "any value that sets a size"
        )


class FileError(Error, OSError):
    """A file cannot be read or written."""


class MissingPackageError(Error, ImportError):
    """The light install, which only runs models, was asked for more."""

    @classmethod
    def of(cls, user: str, error: ModuleNotFoundError) -> MissingPackageError:
        return cls(f"{user} needs '{error.name}'; install tf2iree with its dependencies")


class MissingAttributeError(Error, AttributeError):
    """A model has no function or module of that name."""


class MissingKeyError(Error, KeyError):
    """A model has no signature or variable of that name."""

    __str__ = Error.__str__  # KeyError would quote the message.


@dataclass(frozen=True)
class Diagnostic:
    """What is wrong with one op. It holds text only, so that it outlives the IR."""

    message: str
    op: str
    """The op's name, such as `tf.Conv2D`."""
    node: str = ""
    """The TensorFlow node that the op came from."""
    file: str = ""
    line: int = 0

    @property
    def place(self) -> str:
        position = f"{self.file}:{self.line}" if self.file else ""
        if self.node and position:
            return f"{self.node} ({position})"
        return self.node or position or "an unknown place"


class CompileError(Error, ValueError):
    """A pass cannot handle some ops. The message lists them all."""

    diagnostics: tuple[Diagnostic, ...]

    def __init__(self, summary: str, diagnostics: Sequence[Diagnostic] = ()) -> None:
        super().__init__(summary, diagnostics)
        self.summary = summary
        self.diagnostics = tuple(diagnostics)

    def __str__(self) -> str:
        rows = [
            (each.op.removeprefix("tf."), each.place, each.message) for each in self.diagnostics
        ]
        op_width = max((len(op) for op, _, _ in rows), default=0)
        place_width = max((len(place) for _, place, _ in rows), default=0)
        lines = [f"  {op:{op_width}}  at {place:{place_width}}  {why}" for op, place, why in rows]
        return "\n".join([self.summary, *lines])


class SkippedExportWarning(UserWarning):
    """A function that nobody asked for by name was left out, because it cannot compile."""


def describe_exception(error: BaseException) -> str:
    """One line in place of a traceback. It names the last line of a plug-in's own that ran."""
    frames = traceback.extract_tb(error.__traceback__)
    foreign = [each for each in frames if not each.filename.startswith(_NOT_PLUGINS)]
    frame = (foreign or frames)[-1]
    place = "" if isinstance(error, SyntaxError) else f" (at {frame.filename}:{frame.lineno})"
    return (
        f"{error}{place}" if isinstance(error, Error) else f"{type(error).__name__}: {error}{place}"
    )
