"""Keeps TensorFlow's log off the terminal, unless `TF_CPP_MIN_LOG_LEVEL` asks for it."""

from __future__ import annotations

import importlib
import logging
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tf2iree.errors import MissingPackageError

_LOG_LEVEL = "TF_CPP_MIN_LOG_LEVEL"
_STDERR = 2


def import_tensorflow(purpose: str = "this") -> Any:
    if "tensorflow" in sys.modules:
        return sys.modules["tensorflow"]
    try:
        with silenced():
            return importlib.import_module("tensorflow")
    except ImportError as error:
        message = f"{purpose} needs TensorFlow (pip install tensorflow tf-keras): {error}"
        raise MissingPackageError(message) from error


@contextmanager
def silenced() -> Iterator[None]:
    """Drops what is logged meanwhile. TensorFlow's C++ writes straight to the file descriptor."""
    if _LOG_LEVEL in os.environ:
        yield
        return
    sys.stderr.flush()
    terminal, disabled = os.dup(_STDERR), logging.root.manager.disable
    os.environ[_LOG_LEVEL] = "3"
    logging.disable(logging.WARNING)
    try:
        with Path(os.devnull).open("wb") as nowhere, warnings.catch_warnings(action="ignore"):
            os.dup2(nowhere.fileno(), _STDERR)
            yield
    finally:
        os.dup2(terminal, _STDERR)
        os.close(terminal)
        logging.disable(disabled)
        os.environ.pop(_LOG_LEVEL, None)


def first_line(error: Exception) -> str:
    """Gives the first line of an error. The errors of TensorFlow and Keras can go on for pages."""
    return str(error).strip().partition("\n")[0][:400]
