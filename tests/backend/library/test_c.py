"""The C library: from C and C++, on other systems, and through `tf2iree.load` and the commands."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from programs import output_of

import tf2iree

from .conftest import WEIGHTS

SOURCE = Path(__file__).with_name("checks.c")
EXAMPLES = Path(__file__).parents[3] / "examples" / "deploying"
X = np.random.default_rng(1).random((50, 300), np.float32)


def write_libraries(folder, ledger, **options):
    tf2iree.compile(ledger, "c", **options).save(folder / "ledger")
    tf2iree.compile(ledger, "c", exported_names=["free"], **options).save(folder / "other")
    return folder


def build(folder, *compiler, libraries=("ledger/ledger.o", "other/other.o")):
    flags = [
        "-O1",
        "-Wall",
        "-Wextra",
        "-pedantic",
        "-Werror",
        "-Iledger",
        "-Iother",
        f"-I{EXAMPLES}",
    ]
    linking = ["-xnone", *libraries, "-lm", "-pthread", "-Wl,--wrap=malloc,--fatal-warnings"]
    output_of(*compiler, *flags, SOURCE, *linking, "-o", "checks", cwd=folder)


@pytest.fixture(scope="module")
def folder(ledger, tmp_path_factory):
    """Valgrind has no AVX-512."""
    return write_libraries(tmp_path_factory.mktemp("c"), ledger, cpu="x86-64-v3")


def test_from_cpp_memory_is_flat_over_a_million_calls_and_steps(folder):
    build(folder, "g++", "-std=c++11", "-xc++")
    assert output_of("./checks", 1_000_000, cwd=folder) == "all hold\n"


def test_from_c_it_is_clean_under_valgrind(folder):
    build(folder, "gcc", "-std=c99")
    flags = [
        "--error-exitcode=1",
        "--leak-check=full",
        "--errors-for-leak-kinds=all",
        "--fair-sched=yes",
    ]
    assert output_of("valgrind", *flags, "./checks", 100, cwd=folder) == "all hold\n"


def test_it_runs_on_aarch64(ledger, tmp_path):
    build(write_libraries(tmp_path, ledger, cpu="cortex-a76"), "aarch64-linux-gnu-gcc")
    command = "qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "./checks", 100
    assert output_of(*command, cwd=tmp_path) == "all hold\n"


@pytest.mark.parametrize(
    ("system", "cpu", "file", "magic"),
    [
        ("android", "aarch64", "libm1.so", b"\x7fELF"),
        ("macos", "apple-m1", "libm1.dylib", b"\xcf\xfa\xed\xfe"),
        ("windows", "x86-64-v3", "m1.dll", b"MZ"),
    ],
)
def test_it_builds_for_another_system(ledger, tmp_path, system, cpu, file, magic):
    names = ["project", "remainder"]
    tf2iree.compile(ledger, "c", exported_names=names, cpu=cpu, system=system).save(tmp_path / "m1")
    library = (tmp_path / "m1" / file).read_bytes()
    assert library.startswith(magic) and b"m1_remainder\0" in library
    with pytest.raises(tf2iree.Error, match=f"is for {system}, not linux"):
        tf2iree.load(tmp_path / "m1")


@pytest.mark.parametrize("threads", [1, 3])
def test_load_gives_the_same_model(folder, tmp_path, threads):
    model = tf2iree.load(folder / "ledger", threads=threads)
    np.testing.assert_allclose(model.project(X[::-1])["y"], (X[::-1] @ WEIGHTS).clip(0), atol=1e-5)
    assert model.shout(["ab", "é"]).tolist() == [b"AB", "é".encode()]
    assert model.remainder([7.5, -1], 2).tolist() == [1.5, 1]
    assert model.odd["*/ int?? é"](5) == -5
    assert model.add([1, 2], 2) == 2
    model.variables.save(tmp_path / "state.npz")
    with pytest.raises(tf2iree.Error, match=r"'add' failed: .* out of range"):
        model.add([4], 9)
    model.variables.reset()
    assert model.total.numpy() == 0
    model.variables.restore(tmp_path / "state.npz")
    assert (model.total.numpy(), model.history.numpy().tolist()) == (3, [0, 1, 2])


@pytest.mark.parametrize("options", [{"precision": "int8"}, {}], ids=["int8", "parameters"])
def test_it_answers_as_the_vmfb_does(ledger, options):
    def compiled(target):
        pipeline = tf2iree.PassManager("tf-to-iree")
        pipeline.configure("move-weights-to-parameters", min_bytes=2**40 if options else 0)
        return tf2iree.compile(
            ledger, target, exported_names=["project"], pipeline=pipeline, **options
        )

    ours, expected = (compiled(target).load().project(X)["y"] for target in ("c", "cpu"))
    np.testing.assert_array_equal(ours, expected)


def test_the_commands_take_the_folder(cli, dense_model, tmp_path):
    library = tmp_path / "9 small modèle"
    library.mkdir()
    (library / "main.c").write_text("mine")
    done = cli("compile", dense_model, "--target", "c", "-o", library)
    assert done.status == 0 and "Needs: any" in done.out
    assert (library / "main.c").read_text() == "mine"
    assert "model_9_small_modele_serve(" in (library / "model_9_small_modele.h").read_text()
    assert "Target: c (" in cli("inspect", library).out
    assert cli("run", library, "--input", str([[0] * 20]), "-o", "-").out.startswith('{"output_0"')
    assert cli("verify", dense_model, library).status == 0
    assert " ms" in cli("bench", library, "--rounds", 1).out
    assert (
        "needs a folder" in cli("compile", dense_model, "--target=c", "-o", library / "main.c").err
    )


@pytest.mark.parametrize("name", ["libledger.so", "ledger.weights", "tf2iree.json"])
def test_a_damaged_folder_is_refused(folder, tmp_path, name):
    copy = shutil.copytree(folder / "ledger", tmp_path / "copy")
    (copy / name).write_bytes((copy / name).read_bytes()[:-9])
    with pytest.raises(tf2iree.Error, match=r"damaged|cannot be read"):
        tf2iree.load(copy)


def test_a_folder_that_is_written_again_loads_as_the_new_model(ledger, folder, tmp_path):
    copy = shutil.copytree(folder / "ledger", tmp_path / "ledger")
    old = tf2iree.load(copy)
    tf2iree.compile(ledger, "c", exported_names=["remainder"]).save(copy)
    assert tf2iree.load(copy).remainder([5, 6], 4).tolist() == [1, 2]
    assert old.project(X)["y"].shape == (50, 200)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "c", "system": "macOS"}, "did you mean 'macos'"),
        ({"system": "linux"}, "a system needs the target 'c'"),
        ({"target": "wasm", "cpu": "aarch64"}, "cannot be chosen"),
        ({"target": "c", "cpu": ["x86_64", "aarch64"]}, "several CPUs need the target 'cpu'"),
        ({"cpu": []}, "list of CPUs is empty"),
    ],
)
def test_options_that_do_not_fit_are_refused(ledger, options, message):
    with pytest.raises(tf2iree.Error, match=message):
        tf2iree.compile(ledger, **options)
