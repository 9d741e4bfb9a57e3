import os
import zipfile

import pytest
import tensorflow as tf

import tf2iree
from benchmarks.hardware.bundle import SMALL_CALLS, write_bundle
from benchmarks.hardware.features import Features
from tf2iree.runtime.devices import gpu_names


def absent(what):
    """CI installs everything, so there a skip would hide a fault."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(what)


@pytest.fixture(scope="session")
def vulkan():
    try:
        gpu_names("vulkan")[0]
    except (tf2iree.Error, IndexError) as error:
        absent(f"no Vulkan device ({error}); install mesa-vulkan-drivers and libvulkan1")


@pytest.fixture(scope="session")
def bundle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hardware")
    tf.saved_model.save(Features(), folder / "features")
    write_bundle(folder / "bundle.zip", {"features": (folder / "features", SMALL_CALLS)})
    return folder / "bundle.zip"


@pytest.fixture(scope="session")
def artifacts(bundle):
    with zipfile.ZipFile(bundle) as archive:
        return {each: archive.read(f"models/features/{each}.vmfb") for each in ("vulkan", "cuda")}
