"""Loads a Keras file with the major version of Keras that wrote it, whatever the file's name.

The versions differ in what they compute: in `hard_sigmoid`, for one, the gate of old LSTMs.
"""

from __future__ import annotations

import json
import re
import shutil
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from tf2iree.errors import Error, FileError, InvalidValueError, MissingPackageError
from tf2iree.support.quiet import first_line, silenced

_HDF5_MAGIC = b"\x89HDF\r\n\x1a\n"
_CONFIG, _METADATA, _WEIGHTS = "config.json", "metadata.json", "model.weights.h5"
_MOST_EXPANSION = 100
"""Keras does not compress its zips, and weights hardly shrink."""


def is_keras_file(path: Path) -> bool:
    try:
        return path.is_file() and (_is_hdf5(path) or _CONFIG in _member_names(path))
    except (OSError, zipfile.BadZipFile):
        return False


def load_keras_file(path: Path) -> Any:
    """The model of Keras 2 or 3. No code that is stored in the file runs."""
    # Keras goes by a file's name, and must read the config that was checked, so it gets a copy.
    with tempfile.TemporaryDirectory(prefix="tf2iree-") as folder:
        try:
            with silenced():
                load = _load_hdf5 if _is_hdf5(path) else _load_zip
                return load(path, Path(folder))
        except Error as error:
            raise InvalidValueError(f"'{path}' {error}") from error
        except ModuleNotFoundError as error:
            raise MissingPackageError.of(f"reading '{path}'", error) from error
        except Exception as error:  # From the parsers of HDF5, zip and JSON.
            if isinstance(error, OSError) and error.errno:
                raise FileError(f"'{path}' cannot be copied to {folder}: {error}") from error
            raise InvalidValueError(
                f"'{path}' is cut short or damaged: {first_line(error)}"
            ) from error


def _is_hdf5(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_HDF5_MAGIC)) == _HDF5_MAGIC


def _member_names(path: Path) -> list[str]:
    with zipfile.ZipFile(path) as archive:
        return archive.namelist()


def _load_hdf5(path: Path, folder: Path) -> Any:
    import h5py

    copy = shutil.copyfile(path, folder / "model.h5")
    _check_self_contained(copy)
    with h5py.File(copy) as file:
        config, version, backend = (
            _text(file.attrs.get(key, "")) for key in ("model_config", "keras_version", "backend")
        )
    if not config:
        raise InvalidValueError(
            "holds only weights, or other data; save the whole model with model.save('model.keras')"
        )
    if _is_keras_3(version):
        return _load_keras_3(copy)

    from tf2iree.tf_bridge import keras_2

    with h5py.File(copy, "r+") as file:
        file.attrs["model_config"] = keras_2.checked_config(config)
    return keras_2.load(copy, version, backend)


def _load_zip(path: Path, folder: Path) -> Any:
    copy = folder / "model.keras"
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        metadata = json.loads(archive.read(_METADATA)) if _METADATA in names else {}
        version = metadata.get("keras_version", "3")
        if _is_keras_3(version):
            return _load_keras_3(shutil.copyfile(path, copy))

        from tf2iree.tf_bridge import keras_2

        if _WEIGHTS not in names:
            raise InvalidValueError(f"lacks its weights, {_WEIGHTS}")
        size = sum(member.file_size for member in archive.infolist())
        if size > _MOST_EXPANSION * path.stat().st_size:
            raise InvalidValueError(f"unpacks to more than {_MOST_EXPANSION} times its size")
        config = keras_2.checked_config(archive.read(_CONFIG))
        archive.extractall(members := folder / "members")
    _check_self_contained(members / _WEIGHTS)
    (members / _CONFIG).write_text(config)
    with zipfile.ZipFile(copy, "w") as archive:
        for member in filter(Path.is_file, members.rglob("*")):
            archive.write(member, member.relative_to(members))
    return keras_2.load(copy, version)


def _is_keras_3(version: str) -> bool:
    """Whether a version in a file is that of Keras 3.

    Its previews were numbered from 0. Converters write their own name, and Keras 2's format.
    """
    major = re.match(r"[0-9]+", version)
    return major is not None and major[0] not in ("1", "2")


def _text(attribute: str | bytes) -> str:
    return attribute.decode() if isinstance(attribute, bytes) else attribute


def _check_self_contained(path: Path) -> None:
    """Refuses a file that refers to another.

    HDF5 can take a group or an array from any file of this machine.
    """
    import h5py

    def find_outsider(name: str, link: Any) -> str | None:
        if not isinstance(link, h5py.HardLink):
            return name
        item = file[name]
        if isinstance(item, h5py.Dataset) and (item.external or item.is_virtual):
            return name
        return None

    with h5py.File(path) as file:
        if name := file.visititems_links(find_outsider):
            raise InvalidValueError(
                f"has a link in place of {name!r}, which Keras never writes; it is not followed"
            )


def _load_keras_3(path: Path) -> Any:
    import keras

    try:
        return keras.saving.load_model(path, compile=False, safe_mode=True)
    except Exception as error:  # Keras lets through whatever its layers and parsers raise.
        raise InvalidValueError(
            f"does not load in Keras's safe mode: {first_line(error)}\n"
            "If the model has custom layers or lambdas and you trust it, load it yourself and "
            "pass the object to tf2iree.compile"
        ) from error
