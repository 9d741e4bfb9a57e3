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
LIGHT = ["iree-base-runtime", "numpy", "ml_dtypes"]
COMPILING = [*LIGHT, "iree-base-compiler", "protobuf", "google-crc32c", "platformdirs"]
SERVING = ["orjson", "prometheus-client", "starlette", "uvicorn"]
SERVING += ["anyio", "click", "h11", "idna", "typing_extensions"]  # What those need.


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
    files = (path for path in (ROOT / "tf2iree").rglob("*") if path.is_file())
    sources = {path.relative_to(ROOT).as_posix() for path in files if path.suffix != ".pyc"}
    assert {name for name in wheel.namelist() if ".dist-info/" not in name} == sources


def installed(wheel, folder, packages):
    """Gives a function that runs Python with only the wheel and these packages."""
    wheel.extractall(folder)
    for file in (file for name in packages for file in metadata.files(name)):
        if ".." not in file.parts and not (folder / file).is_symlink():
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).symlink_to(file.locate())

    def run(*arguments):  # With no site-packages and no PYTHONPATH, only this folder is seen.
        command = [sys.executable, "-S", "-E", "-B", *arguments]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True)

    return run


def test_a_saved_model_compiles_to_the_same_bytes_without_tensorflow(wheel, dense_model, tmp_path):
    run = installed(wheel, tmp_path, COMPILING)
    (tmp_path / "model.h5").write_bytes(b"\x89HDF\r\n\x1a\n")
    script = f"import tf2iree; tf2iree.compile({str(dense_model)!r}).save('model.vmfb')"
    done = run("-c", f"{script}; tf2iree.compile('model.h5')")
    assert "reading a Keras file needs TensorFlow (pip install tensorflow tf-keras)" in done.stderr
    assert (tmp_path / "model.vmfb").read_bytes() == tf2iree.compile(dense_model)
    done = run("-c", f"import tf2iree; tf2iree.verify({str(dense_model)!r})")
    assert "verify needs TensorFlow" in done.stderr


def test_the_server_needs_only_the_light_install_and_its_extra(wheel, tmp_path):
    run = installed(wheel, tmp_path, [*LIGHT, *SERVING])
    assert run("-c", "import tf2iree.tools.serving.server").stderr == ""


def test_the_light_install_runs_models_and_says_what_it_lacks(wheel, dense_model, tmp_path):
    run = installed(wheel, tmp_path, LIGHT)
    tf2iree.compile(dense_model).save(tmp_path / "model.vmfb")
    script = "import tf2iree; print(tf2iree.load('model.vmfb').serve([[1] * 20]).shape)"
    served = run("-c", f"{script}; tf2iree.compile")
    assert served.stdout == "(1, 3)\n"
    assert "tf2iree.compile needs 'iree.compiler'; install tf2iree with its" in served.stderr
    assert run("-m", "tf2iree", "--help").stderr.startswith("error: the command needs 'typer'")
