"""Unpacks a Keras zip or copies its unzipped folder, and mends the paths of its weights."""

from __future__ import annotations

import shutil
import zipfile
from collections import defaultdict
from pathlib import Path

from tf2iree.errors import InvalidValueError

CONFIG, METADATA, WEIGHTS = "config.json", "metadata.json", "model.weights.h5"
NUMPY_WEIGHTS = "model.weights.npz"
_ASSETS = "assets"
_OLD_LAYERS = "_layer_checkpoint_dependencies"
_ZIP_MAGIC = b"PK\x03\x04"
_FIRST_NAME = 30
"""Where a zip has the name of its first member."""
_MOST_EXPANSION = 100
"""Keras does not compress its zips, and weights hardly shrink."""

_Steps = tuple[str, ...]


def is_archive(path: Path) -> bool:
    """Whether a path is a zip of Keras, even a cut one, or the folder that it unzips to."""
    if path.is_dir():
        names = {each.name for each in path.iterdir()}
        is_saved_model = not names.isdisjoint(("saved_model.pb", "saved_model.pbtxt"))
        return CONFIG in names and not names.isdisjoint((METADATA, WEIGHTS)) and not is_saved_model
    try:
        with zipfile.ZipFile(path) as archive:
            names = set(archive.namelist())
        return CONFIG in names and "saved_model.pb" not in names
    except zipfile.BadZipFile:
        with path.open("rb") as file:
            start = file.read(_FIRST_NAME + len(METADATA))
        return start.startswith(_ZIP_MAGIC) and start.endswith(METADATA.encode())


def unpack(path: Path, members: Path) -> None:
    """Puts what a zip or a folder holds of the model into the new folder `members`."""
    if not path.is_dir():
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
            if size > _MOST_EXPANSION * path.stat().st_size:
                raise InvalidValueError(f"unpacks to more than {_MOST_EXPANSION} times its size")
            archive.extractall(members)
        return
    assets = [path / _ASSETS, *(path / _ASSETS).rglob("*")]
    # Download caches link the other files, which must parse. An asset would be taken as it is.
    for link in filter(Path.is_symlink, assets):
        if not link.resolve().is_relative_to(path.resolve()):
            raise InvalidValueError(
                f"has a link out of the folder at '{link.relative_to(path)}'; put the file there"
            )
    files = [path / name for name in (CONFIG, METADATA, WEIGHTS, NUMPY_WEIGHTS)]
    for file in filter(Path.is_file, [*files, *assets]):
        copy = members / file.relative_to(path)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def pack(members: Path, path: Path) -> Path:
    """Moves the files of a folder into a new zip."""
    with zipfile.ZipFile(path, "w") as archive:
        for member in list(filter(Path.is_file, members.rglob("*"))):
            archive.write(member, member.relative_to(members))
            member.unlink()
    return path


def mend_paths(members: Path) -> None:
    """Moves each layer's weights and assets to where today's Keras looks for them.

    On Windows, Keras joined the steps of a path with backslashes.
    """
    import h5py

    with h5py.File(members / WEIGHTS, "r+") as file:
        items: list[str] = []
        file.visit(items.append)
        owners = [each.removesuffix("/vars") for each in items if each.endswith("/vars")]
        paths = {each: tuple(each.replace("\\", "/").split("/")) for each in owners}
        renamed = _without_old_steps(list(paths.values()))
        for owner, path in paths.items():
            if (new := "/".join(renamed[path])) != owner:
                file.move(f"{owner}/vars", f"{new}/vars")
    for asset in list(filter(Path.is_file, (members / _ASSETS).rglob("*"))):
        path = asset.parent.relative_to(members / _ASSETS).parts
        if _OLD_LAYERS in path and path in renamed:
            folder = members.joinpath(_ASSETS, *renamed[path])
            folder.mkdir(parents=True, exist_ok=True)
            asset.rename(folder / asset.name)


def _without_old_steps(paths: list[_Steps]) -> dict[_Steps, _Steps]:
    """Gives each path its present form.

    Early zips reach a model's layers through a private list, in which those with weights are
    twice. So their numbers have gaps: `dense`, `dense_2` and `dense_4`.
    """
    numbers: dict[tuple[_Steps, str], list[int]] = defaultdict(list)
    for path in paths:
        if path[-2:-1] == (_OLD_LAYERS,):
            kind, number = _kind_and_number(path[-1])
            numbers[path[:-1], kind].append(number)

    def step(before: _Steps, name: str) -> str:
        if before[-1:] != (_OLD_LAYERS,):
            return "layers" if name == _OLD_LAYERS else name
        kind, number = _kind_and_number(name)
        earlier = sum(each < number for each in numbers[before, kind])
        return f"{kind}_{earlier}" if earlier else kind

    return {path: tuple(step(path[:i], name) for i, name in enumerate(path)) for path in paths}


def _kind_and_number(name: str) -> tuple[str, int]:
    kind, _, number = name.rpartition("_")
    return (kind, int(number)) if number.isdecimal() else (name, 0)
