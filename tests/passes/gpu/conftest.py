import contextlib
import os
import sys
import threading
import time
import zipfile
from pathlib import Path

import cuda_simulator
import pytest
import tensorflow as tf

import tf2iree
from benchmarks.hardware.bundle import SMALL_CALLS, write_bundle
from benchmarks.hardware.features import Features
from tf2iree.runtime.devices import gpu_names


def absent(what):
    """CI installs everything, so there a skip would hide a fault."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(what)


def running_threads():
    """Those of this process that are not asleep, but for the caller."""
    tasks = Path("/proc/self/task").glob("*")
    running = set()
    for task in tasks:
        with contextlib.suppress(OSError):  # It may have just ended.
            if ") R " in (task / "stat").read_text():
                running.add(int(task.name))
    return running - {threading.get_native_id()}


@pytest.fixture(scope="module")
def vulkan():
    try:
        gpu_names("vulkan")[0]
    except (tf2iree.Error, IndexError) as error:
        absent(f"no Vulkan device ({error}); install mesa-vulkan-drivers and libvulkan1")
    yield
    # On Mesa's software driver an open device keeps two threads spinning, which would halve the
    # speed of all later tests.
    spinning = running_threads()
    for _ in range(5):
        time.sleep(0.05)
        spinning &= running_threads()
    for thread in spinning:
        os.sched_setscheduler(thread, os.SCHED_IDLE, os.sched_param(0))


@pytest.fixture(scope="session")
def validated():
    """The variables under which Khronos's layer checks a process, and prints what it finds."""
    prefix = Path(sys.prefix, "vulkan")
    if not (layers := prefix / "share/vulkan/explicit_layer.d").is_dir():
        absent("no validation layer; install it as .ci/run does")
    return os.environ | {
        "LD_LIBRARY_PATH": str(prefix / "lib"),
        "VK_LAYER_PATH": str(layers),
        "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
        "VK_LAYER_VALIDATE_SYNC": "1",
        "VK_LAYER_SYNCVAL_SHADER_ACCESSES_HEURISTIC": "1",
    }


@pytest.fixture(scope="session")
def simulator(tmp_path_factory):
    """The variables under which a process has the simulator as its CUDA driver."""
    return cuda_simulator.environment(tmp_path_factory.mktemp("simulator"))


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
