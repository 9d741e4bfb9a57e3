"""Every release must open the files of every earlier format version."""

import io
import zipfile
from pathlib import Path

import pytest
from PIL import Image

import tf2iree
from tf2iree.artifact.reflection import VERSION
from tf2iree.runtime.processor import architecture
from tf2iree.runtime.vmfb import Vmfb

FIXTURES = Path(__file__).parent / "fixtures"


def test_stored_files_still_work():
    folder = FIXTURES / "v1"
    model = tf2iree.load(folder / f"{architecture()}.vmfb")
    assert model.signatures["serving_default"](x=[1, 2, 3])["y"].tolist() == [2, 4, 6]
    with pytest.raises(KeyError, match="assignable"):
        model.variables["scale"]

    model.variables.restore(folder / "state.npz")
    assert model.variables["sum"].numpy().tolist() == [12, 24]
    result = model.add({"pair": ([1, 1], [0, 5])}, sign=-1)
    assert result["total"].tolist() == [10, 27]
    assert result["more"] == (2, None)
    ends, odd = model.ends([1, 5], [2, 3], top=[8, 9])
    assert (ends.low.tolist(), ends.high.tolist()) == ([1, 3], [8, 9])
    assert (odd.dtype.name, odd) == ("bfloat16", -3)


def test_stored_strings_and_images_still_work():
    model = tf2iree.load(FIXTURES / "v2" / f"{architecture()}.vmfb")
    model.variables.restore(FIXTURES / "v2" / "state.npz")
    assert model.add(["é"]) == "é".encode()
    lines = ["first", "青", "ends in NUL\0", "é"]
    assert model.variables["lines"].numpy().tolist() == [each.encode() for each in lines]
    Image.new("RGB", (2, 1), (1, 2, 3)).save(file := io.BytesIO(), "PNG")
    assert model.pixels(file.getvalue()).tolist() == [[[1, 2, 3], [1, 2, 3]]]


@pytest.mark.parametrize("name", ["fleet.vmfb", f"{architecture()}_library"])
def test_stored_fleets_and_libraries_still_work(name):
    model = tf2iree.load(FIXTURES / "v2" / name)
    assert [model.add([1, 299]), model.add([4])] == [150, 152]
    assert model.variables["total"].numpy() == 152


def test_stored_parameters_still_work():
    path = FIXTURES / "v1" / f"{architecture()}-parameters.vmfb"
    with zipfile.ZipFile(path) as members:
        assert "parameters.irpa" in members.namelist()
    assert tf2iree.load(path)([1, 1000]).tolist() == [0.5, 500]


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_the_stored_artifacts_need_only_what_every_x86_64_has(version):
    folder = FIXTURES / f"v{version}"
    features = {each for path in folder.glob("x86*.vmfb") for each in Vmfb(path).target.features}
    assert features == {"cmov", "cx8", "fxsr", "mmx", "sse", "sse2", "x87"}
