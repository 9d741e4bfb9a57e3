"""Loads a Keras file with the major version of Keras that wrote it, whatever the file's name.

The versions differ in what they compute: in `hard_sigmoid`, for one, the gate of old LSTMs.
"""

from __future__ import annotations

import json
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

from tf2iree.errors import Error, FileError, InvalidValueError, MissingPackageError
from tf2iree.support.quiet import first_line, silenced
from tf2iree.tf_bridge import keras_archive
from tf2iree.tf_bridge.keras_1_config import has_dropped_layers
from tf2iree.tf_bridge.keras_archive import CONFIG, METADATA, NUMPY_WEIGHTS, WEIGHTS
from tf2iree.tf_bridge.keras_failures import BUILD_IT, refusal

_HDF5_MAGIC = b"\x89HDF\r\n\x1a\n"


def is_keras_file(path: Path) -> bool:
    """Whether a path is an HDF5 file, a zip of Keras, or the folder that one unzips to."""
    try:
        is_plain = path.is_file() or path.is_dir()  # Reading from a pipe would use it up.
        return is_plain and (_is_hdf5(path) or keras_archive.is_archive(path))
    except OSError:
        return False


def load_keras_file(path: Path) -> Any:
    """The model of Keras 2 or 3. No code that is stored in the file runs."""
    # Keras goes by a file's name, and must read the config that was checked, so it gets a copy.
    with tempfile.TemporaryDirectory(prefix="tf2iree-") as folder:
        try:
            with silenced():
                load = _load_hdf5 if _is_hdf5(path) else _load_archive
                return load(path, Path(folder))
        except Error as error:
            raise InvalidValueError(f"'{path}' {error}") from error
        except ModuleNotFoundError as error:
            raise MissingPackageError.of(f"reading '{path}'", error) from error
        except Exception as error:  # From the parsers of HDF5, zip and JSON.
            if isinstance(error, OSError) and error.errno:
                raise FileError(f"'{path}' cannot be copied to {folder}: {error}") from error
            raise InvalidValueError(
                f"'{path}' is cut short or damaged: {first_line(error)}\nDownload or save it again"
            ) from error


def _is_hdf5(path: Path) -> bool:
    if path.is_dir():
        return False
    with path.open("rb") as file:
        return file.read(len(_HDF5_MAGIC)) == _HDF5_MAGIC


def _load_hdf5(path: Path, folder: Path) -> Any:
    import h5py

    copy = shutil.copyfile(path, folder / "model.h5")
    _check_self_contained(copy)
    with h5py.File(copy) as file:
        config, version, backend = (
            _text(file.attrs.get(key, "")) for key in ("model_config", "keras_version", "backend")
        )
        if not config:
            raise InvalidValueError(_without_a_model(file))
        if "model_weights" not in file:
            raise InvalidValueError(
                "has layers but no weights, as when saving fails; save it again"
            )
    if _is_keras_3(version):
        return _load_keras_3(copy, version)

    from tf2iree.tf_bridge import keras_1, keras_2

    if version.startswith("1.") or has_dropped_layers(json.loads(config)):
        return keras_1.load(copy, config, version, backend)
    with h5py.File(copy, "r+") as file:
        file.attrs["model_config"] = keras_2.checked_config(config)
    return keras_2.load(copy, version, backend)


def _without_a_model(file: Any) -> str:
    """Says what an HDF5 file with no config holds."""
    # Each release of Keras has had one of these at the top of a file of weights.
    marks = {"layer_names", "layer_names0", "nb_layers", "model_weights", "layers", "vars"}
    if marks.isdisjoint([*file, *file.attrs]):
        return "is an HDF5 file with no Keras model in it; give the file that model.save wrote"
    return f"holds only weights, as save_weights writes them, and no layers. {BUILD_IT}"


def _load_archive(path: Path, folder: Path) -> Any:
    keras_archive.unpack(path, members := folder / "members")
    config, metadata, weights = members / CONFIG, members / METADATA, members / WEIGHTS
    about = json.loads(metadata.read_bytes()) if metadata.exists() else {}
    version = about.get("keras_version", "3")
    if weights.exists():
        _check_self_contained(weights)
        keras_archive.mend_paths(members)
    elif not (_is_keras_3(version) and (members / NUMPY_WEIGHTS).exists()):  # Keras 2 unpickles.
        raise InvalidValueError(f"lacks its weights, {WEIGHTS}")
    if _is_keras_3(version):
        return _load_keras_3(keras_archive.pack(members, folder / "model.keras"), version)

    from tf2iree.tf_bridge import keras_2

    config.write_text(keras_2.checked_config(config.read_bytes()))
    return keras_2.load(keras_archive.pack(members, folder / "model.keras"), version)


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


def _load_keras_3(path: Path, version: str) -> Any:
    import keras

    try:
        return keras.saving.load_model(path, compile=False, safe_mode=True)
    except Exception as error:  # Keras lets through whatever its layers and parsers raise.
        raise refusal(error, version, keras.__version__) from error
