"""The wheel, and the light install. `.ci/packaging` tries full installs, which need the network."""

import shutil
import subprocess
import sys
import zipfile
from importlib import metadata
from pathlib import Path

import pytest

import tf2iree

ROOT = Path(__file__).parents[1]
SUPPORT = "tf2iree/backend/library/support"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    shutil.copytree(ROOT / "tf2iree", folder / "tf2iree")
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    script = "from setuptools import build_meta; build_meta.build_wheel('dist')"
    subprocess.run([sys.executable, "-c", script], cwd=folder, check=True, capture_output=True)
    with zipfile.ZipFile(next(folder.glob("dist/*.whl"))) as archive:
        yield archive


def test_the_wheel_has_every_module_and_its_types(wheel):
    sources = {path.relative_to(ROOT).as_posix() for path in (ROOT / "tf2iree").rglob("*.py")}
    packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    tables = {path.relative_to(ROOT).as_posix() for path in (ROOT / "tf2iree").rglob("*.json")}
    support = {path.relative_to(ROOT).as_posix() for path in (ROOT / SUPPORT).iterdir()}
    assert packed == {*sources, *tables, *support, "tf2iree/py.typed"}


def test_the_light_install_runs_models_and_says_what_it_lacks(wheel, dense_model, tmp_path):
    wheel.extractall(tmp_path)
    for name in ("iree-base-runtime", "numpy", "ml_dtypes"):
        for file in metadata.files(name):
            if ".." not in file.parts:
                (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
                (tmp_path / file).symlink_to(file.locate())
    tf2iree.compile(dense_model).save(tmp_path / "model.vmfb")

    def run(*arguments):  # With no site-packages and no PYTHONPATH, only this folder is seen.
        command = [sys.executable, "-S", "-E", "-B", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    script = "import tf2iree; print(tf2iree.load('model.vmfb').serve([[1] * 20]).shape)"
    served = run("-c", f"{script}; tf2iree.compile")
    assert served.stdout == "(1, 3)\n"
    assert "tf2iree.compile needs 'iree.compiler'; install tf2iree with its" in served.stderr
    assert run("-m", "tf2iree", "--help").stderr.startswith("error: the command needs 'typer'")
