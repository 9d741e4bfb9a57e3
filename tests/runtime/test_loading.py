import copy
import io
import os
import pickle
import subprocess
import sys
import tracemalloc
import zipfile

import numpy as np
import pytest

import tf2iree
from tf2iree.artifact.description import TargetDescription
from tf2iree.runtime import processor
from tf2iree.runtime.devices import open_device
from tf2iree.runtime.vmfb import Vmfb


def run_python(code, *arguments):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


def test_loading_imports_nothing_heavy_and_exits_in_silence(vmfb):
    code = """
import sys, tf2iree
model = tf2iree.load(sys.argv[1])
try:
    model.difference([1, 2], [1, 2, 3])
except tf2iree.Error as error:
    kept = error
print(model([[1, 1]]), [name for name in sys.modules if name in ("tensorflow", "iree.compiler")])
"""
    process = run_python(code, vmfb)
    assert (process.returncode, process.stdout, process.stderr) == (0, "[[3. 4.]] []\n", "")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_forked_process_never_hangs(vmfb):
    code = """
import os, sys, tf2iree
single, pooled = (tf2iree.load(sys.argv[1], threads=n) for n in (1, 2))
if os.fork():
    sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
try:
    pooled([[1, 1]])
except tf2iree.Error as error:
    print(error)
print(single([[1, 1]]), tf2iree.load(sys.argv[1], threads=2)([[1, 1]]))
"""
    process = run_python(code, vmfb)
    assert process.returncode == 0, process.stderr
    assert "load it after the fork" in process.stdout
    assert process.stdout.endswith("[[3. 4.]] [[3. 4.]]\n")


def test_an_artifact_loads_from_bytes(artifact):
    assert artifact.load()([[1, 1]]).tolist() == [[3, 4]]
    assert tf2iree.load(bytes(artifact))([[1, 1]]).tolist() == [[3, 4]]
    assert repr(artifact) == f"<tf2iree.Artifact of {len(artifact):,} bytes>"


@pytest.mark.parametrize("duplicate", [pickle.dumps, copy.deepcopy])
def test_a_model_says_how_to_get_a_second_one(duplicate, model):
    with pytest.raises(tf2iree.Error, match="load its artifact again"):
        duplicate(model)


def test_checking_an_artifact_copies_none_of_it(artifact):
    with zipfile.ZipFile(padded := io.BytesIO(artifact), "a") as members:
        members.writestr("weights", bytes(2**22))
    data = padded.getvalue()
    tracemalloc.start()
    try:
        Vmfb(data)
        kept, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak - kept < 2**20


def test_spare_buffers_do_not_pile_up_as_sizes_change(model):
    def held():
        counts = open_device("cpu", 0, 1).allocator.statistics
        return sum(counts[f"{at}_bytes_allocated"] - counts[f"{at}_bytes_freed"] for at in places)

    places, start = ("host", "device"), None
    for rows in range(10_000, 10_100):
        model(np.ones((rows, 2), np.float32))
        start = start or held()
    assert held() - start < 10_000 * 8


def test_a_cut_or_damaged_artifact_is_refused_or_unharmed(artifact):
    random, refusals = np.random.default_rng(0), 0
    for position in [*range(0, 128, 3), *random.integers(0, len(artifact), 100)]:
        with pytest.raises(tf2iree.Error):
            tf2iree.load(artifact[:position])
        damaged = bytearray(artifact)
        damaged[position] ^= 0x55
        try:
            assert tf2iree.load(damaged, threads=1)([[1, 1]]).tolist() == [[3, 4]]
        except tf2iree.Error:
            refusals += 1
    assert refusals > 100


def test_files_that_claim_terabytes_are_refused_under_a_cap_on_memory(artifact, vmfb, tmp_path):
    with zipfile.ZipFile(padded := io.BytesIO(artifact), "a") as members:
        members.writestr("weights", b"1")
        members.getinfo("weights").file_size = 2**40
    (tmp_path / "huge.vmfb").write_bytes(padded.getvalue())
    claim = {"descr": "<f4", "fortran_order": False, "shape": (2**38,)}
    with zipfile.ZipFile(tmp_path / "huge.npz", "w") as members:
        with members.open("typed.float32.value.npy", "w") as member:
            np.lib.format.write_array_header_1_0(member, claim)
        members.filelist[0].file_size += 2**40
    code = """
import os
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # It reserves memory for each core.
import resource, sys, tf2iree
model = tf2iree.load(sys.argv[1], threads=1)
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
for read, path in zip((tf2iree.load, model.variables.restore), sys.argv[2:]):
    try:
        read(path)
    except tf2iree.Error as error:
        print(path in str(error))
"""
    process = run_python(code, vmfb, tmp_path / "huge.vmfb", tmp_path / "huge.npz")
    assert (process.stdout, process.stderr) == ("True\nTrue\n", "")


def test_what_is_no_artifact(saved_model, tmp_path):
    (tmp_path / "empty").touch()
    np.savez_compressed(tmp_path / "arrays.npz", np.zeros(100))
    for source, message in [
        (tmp_path / "arrays.npz", "is not a .vmfb; make one"),
        (saved_model, "is a folder"),
        (saved_model / "saved_model.pb", "is not a .vmfb"),
        (tmp_path / "absent", "No such file"),
        (tmp_path / "empty", "empty"),
        (3, "a path or bytes"),
    ]:
        with pytest.raises(tf2iree.Error, match=message):
            tf2iree.load(source)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"device": "cuda"}, "compiled for cpu, and cannot run on cuda"),
        ({"device": "gpu"}, "unknown device 'gpu'"),
        ({"device": "cpu:1"}, "no device cpu:1"),
        ({"threads": 0}, "threads must be from 1 to 64"),
    ],
)
def test_a_wrong_device_is_refused(options, message, vmfb):
    with pytest.raises(tf2iree.Error, match=message):
        tf2iree.load(vmfb, **options)


def test_a_cpu_without_the_features_is_refused(monkeypatch):
    monkeypatch.setattr(processor, "architecture", lambda: "x86_64")
    monkeypatch.setattr(processor, "_cpu_flags", lambda: {"avx2", "sse4_1"})

    def check(architecture, *features):
        processor.check_processor(TargetDescription("cpu", architecture, features, "3.14"))

    check("x86_64", "avx2", "sse4.1", "sgx")
    with pytest.raises(tf2iree.Error, match="lacks avx512f, avxvnni, which"):
        check("x86_64", "avx2", "avx512f", "avxvnni")
    with pytest.raises(tf2iree.Error, match="is for aarch64 and this CPU is x86_64"):
        check("aarch64")
