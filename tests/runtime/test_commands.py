"""`run`, `inspect` and `devices`."""

import json

import numpy as np
import pytest
import tensorflow as tf

from .conftest import spec, traced


@pytest.fixture
def run(cli, vmfb, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("a.npy", [1.0, 2.0])
    np.savez("both.npz", right=[1.0, 1.0], left=[1.0, 2.0])
    np.savez("listed.npz", [1.0, 2.0], [1.0, 1.0])
    np.savez("parts.npz", **{"batch.in.0": [5, 5], "batch.in.1.0": [1, 2]})
    text = '{"left": [1, 2],\r\n "right": [1, 1]}\r\n'
    (tmp_path / "notepad.JSON").write_bytes(text.encode("utf-8-sig"))
    (tmp_path / "powershell.json").write_bytes(text.encode("utf-16"))
    (tmp_path / "cut.npy").write_bytes((tmp_path / "a.npy").read_bytes()[:-1])
    (tmp_path / "deep.json").write_text("[" * 100_000)

    def run(function, inputs, *more):
        flags = [part for each in inputs for part in ("--input", each)]
        return cli("run", vmfb, *(["--function", function] if function else []), *flags, *more)

    return run


NESTED = {"pair": {"second": 2, "first": 2}, "z": [[4, 3], None, []]}


@pytest.mark.parametrize(
    ("function", "inputs", "expected"),
    [
        (None, ["left=a.npy", "right=[1, 1]"], {"mix": [1, 3]}),
        (None, ["right=[1, 1]", "a.npy"], {"mix": [1, 3]}),
        ("serving_default", ["both.npz"], {"mix": [1, 3]}),
        (None, ["notepad.JSON"], {"mix": [1, 3]}),
        (None, ["powershell.json"], {"mix": [1, 3]}),
        ("difference", ["a.npy", "[1, 1]"], [0, 1]),
        ("difference", ["listed.npz"], [0, 1]),
        ("nested", ['{"in": [[5, 5], [[1, 2]]]}', '{"first": 2, "second": 1}'], NESTED),
        ("nested", ["parts.npz", "pair=[1, 2]"], NESTED),
        ("activate", ["[1, 2]", "3.0", "kind=flip"], [-3, -6]),
        ("activate", ["[1.0, 2.0]", "5"], [5, 10]),
        ("total", ["1", "2", "z=7"], -4),
        ("typed.complex64.swap", ["[]"], [[1, 0], [1, 0]]),
    ],
)
def test_inputs(function, inputs, expected, run):
    outcome = run(function, inputs, "-o", "-")
    assert outcome.status == 0, outcome.err
    assert json.loads(outcome.out) == expected


@pytest.mark.parametrize(
    ("function", "inputs", "message"),
    [
        (None, ["a.npy", "a.npy"], "takes its inputs by name; give --input left=FILE"),
        (None, ["left=a.npy"], "needs a value for 'right'"),
        (None, ["both.npz", "left=a.npy"], "'left' is given twice"),
        ("twice", ["a.npy", "a.npy"], "too many inputs"),
        ("twice", ["y=a.npy"], "no parameter 'y'"),
        ("twice", ["absent.npy"], "cannot read 'absent.npy'"),
        ("twice", ["cut.npy"], "'cut.npy' is damaged"),
        ("twice", ["deep.json"], "nested more than"),
        ("twice", ["[" * 65 + "]" * 65], "nested more than 64 deep"),
        ("typed.int32.swap", ["[1.5]"], "must be int32[?], not float64[1]"),
        ("twice", ["[1, 2"], "not valid JSON"),
        ("twice", ['{"x": [1, 2], "x": [3, 4]}'], "has the key 'x' twice"),
        ("twice", ["photo.png"], "is read as a string, and the input is float32"),
        ("twice", ["table.xlsx"], "neither a JSON value nor an .npy, .npz or .json file"),
        ("twise", [], "did you mean 'twice'"),
    ],
)
def test_bad_inputs(function, inputs, message, run):
    outcome = run(function, inputs)
    assert outcome.status == 1
    assert message in outcome.err


def test_outputs(run):
    inputs = ["parts.npz", "pair=[1, 2]"]
    assert "z.0: float32[2]\n[4. 3.]\n" in run("nested", inputs).out
    run("nested", inputs, "-o", "out.npz")
    arrays = {key: array.tolist() for key, array in np.load("out.npz").items()}
    assert arrays == {"pair.second": 2, "pair.first": 2, "z.0": [4, 3]}
    run("typed.bfloat16.swap", ["[]"], "-o", "out.npy")
    np.testing.assert_array_equal(np.load("out.npy"), np.ones(2, np.float32), strict=True)
    assert "cannot hold 2 results" in run("twice", ["a.npy"], "-o", "out.npy").err
    assert "must end in .npz, .npy or .json" in run("twice", ["a.npy"], "-o", "out.txt").err


def test_state_carries_from_one_run_to_the_next(run):
    assert run("steps.0", [], "--save-state", "state.npz", "-o", "-").out == "1\n"
    assert run("steps.0", [], "--restore-state", "state.npz", "-o", "-").out == "2\n"


def test_state_never_replaces_the_model(run, vmfb):
    assert "overwrite the model itself" in run("steps.0", [], "--save-state", vmfb).err


def test_inspect_an_artifact(cli, vmfb):
    lines = cli("inspect", vmfb).out.splitlines()
    assert lines[0].startswith("Target: cpu")
    assert "  __call__(x: float32[?, 2]) -> float32[?, 2]" in lines
    assert any("gain" in line and line.endswith("float32[] (folded)") for line in lines)
    integers = [line.split(".")[1] for line in lines if line.startswith("  typed.int")]
    assert integers[-4:] == ["int8", "int16", "int32", "int64"]
    assert all(line.isprintable() for line in lines)
    assert not any("/get" in line for line in lines)

    functions = json.loads(cli("inspect", vmfb, "--json").out)["functions"]
    (nested,) = [each for each in functions if each["name"] == "nested"]
    assert {"path": ["batch", "in", 1, 0], "dtype": "float32", "shape": [2]} in nested["inputs"]


def test_inspect_lists_the_unsupported_ops_of_a_saved_model(cli, tmp_path):
    module = tf.Module()
    module.weight = tf.Variable([1.0, 2.0])
    module.fine = traced(lambda x: x * module.weight, spec(2))
    module.text = traced(lambda x: tf.io.read_file(tf.as_string(x[0]), name="read"), spec(2))
    tf.saved_model.save(module, tmp_path)
    text = cli("inspect", tmp_path).out
    assert "  fine(x: float32[2]) -> float32[2]\n" in text
    assert "  weight: float32[2]\n" in text
    unsupported = json.loads(cli("inspect", tmp_path, "--json").out)["unsupported_ops"]
    assert ("ReadFile", "read") in [(each["op"], each["node"]) for each in unsupported]


def test_devices_accounts_for_every_kind(cli):
    outcome = cli("devices")
    assert outcome.out.startswith("cpu ")
    assert "vulkan" in outcome.out and "cuda" in outcome.out
