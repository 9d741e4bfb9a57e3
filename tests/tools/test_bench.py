"""The benchmark tools give right answers and whole reports. No test here judges a time."""

import json
import re
import sys
from xml.etree import ElementTree

import keras
import numpy as np
import pytest
import tensorflow as tf

import tf2iree
from benchmarks import report, suite, targets
from tf2iree.runtime.calls import select_function
from tf2iree.tf_bridge import oracle, peer_formats
from tf2iree.tf_bridge.sources import describe_model
from tf2iree.tools.benchmarking import peers, timing

CONVERTED = {"litert": ".tflite", "onnxruntime": ".onnx", "openvino": ".pb"}


@pytest.fixture(autouse=True)
def _be_brief(monkeypatch):
    monkeypatch.setattr(timing, "_TURN_SECONDS", 0.001)
    monkeypatch.setattr(timing, "_PAUSE_SECONDS", 0)
    monkeypatch.setattr(oracle, "limit_threads", lambda _: None)  # TensorFlow runs already.


def workload(model, cache):
    traces = select_function(describe_model(model).functions, None)
    return peers.Workload(model, timing.sample_call(traces, 2, {}), 1, cache)


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """LiteRT's converter fails on a plain Keras LSTM, and tf2onnx on the exact GELU."""
    folder = tmp_path_factory.mktemp("awkward")
    layers = [keras.layers.LSTM(4, return_sequences=True), keras.layers.Dense(3, "gelu")]
    keras.Sequential([keras.Input((5, 2)), *layers]).export(str(folder / "model"), verbose=False)
    return workload(folder / "model", folder)


@pytest.mark.parametrize("name", CONVERTED)
def test_each_peer_converts_and_agrees(awkward, name):
    if not peers.PEERS[name].is_installed:
        pytest.skip(f"{name} is not installed")
    if name != "openvino":  # One peer is enough to test the converter's own process, which is slow.
        peer_formats.convert(awkward.model, awkward.call, awkward.cached(CONVERTED[name]))
    race = timing.race(None, awkward, [name], rounds=1)
    assert (list(race.seconds), race.failures) == ([name], {})


def test_generated_ids_fit_a_small_table(tmp_path, cli):
    signature = [tf.TensorSpec([1, None], tf.int32)]
    look_up = tf.function(lambda ids: tf.gather([1.0, 2.0], ids), signature, autograph=False)
    tf2iree.compile(look_up).save(tmp_path / "model.vmfb")
    outcome = cli("bench", tmp_path / "model.vmfb", "--rounds=1")
    assert (outcome.status, outcome.out.split(" on ")[0]) == (0, "__call__(int32[1, 128])")


def test_a_wrong_answer_is_not_timed(dense_model, tmp_path, monkeypatch):
    liar = peers.Peer("Liar", (), lambda work: lambda: [np.zeros((2, 3))])
    monkeypatch.setitem(peers.PEERS, "liar", liar)
    race = timing.race(None, workload(dense_model, tmp_path), ["liar", "tensorflow"], rounds=1)
    assert list(race.seconds) == ["tensorflow"]
    assert race.failures["liar"].startswith("the answer is wrong")


def test_the_ratio_is_the_fastest_peers_time_over_ours():
    assert timing.Race({"tf2iree": 2.0, "xla": 9.0, "litert": 3.0}, {}).ratio == 1.5


def test_the_command_compares_and_profiles(dense_model, cli, monkeypatch):
    for name in CONVERTED:
        monkeypatch.delitem(peers.PEERS, name)
    outcome = cli("bench", dense_model, "--compare", "--profile", "--batch=3", "--threads=1")
    assert outcome.out.startswith("signatures/serving_default(float32[3, 20]) on 1 thread\n")
    runners = re.findall(r"^  (\w+) +[\d.e-]+ ms", outcome.out, re.MULTILINE)
    assert sorted(runners) == ["TensorFlow", "XLA", "tf2iree"]
    assert {*re.findall(r"% +1  network/(\w+)/", outcome.out)} == {"hidden", "logits"}


def test_the_suite_and_its_report(dense_model, tmp_path, monkeypatch, capfdbinary, cli):
    tf2iree.compile(dense_model).save(artifact := tmp_path / f"{dense_model.name}.vmfb")
    assert " ms" in cli("bench", artifact, "--rounds=1").out

    results, chart = tmp_path / "results.json", tmp_path / "chart.svg"
    flags = ["--runners", "tf2iree", "xla", "--cache", tmp_path, "--artifacts", tmp_path]
    for script, arguments in (
        (suite, [dense_model.parent, *flags, "--json", results]),
        (report, [results, "--chart", chart]),
    ):
        monkeypatch.setattr(sys, "argv", ["", *map(str, arguments)])
        script.main()
    ratio = json.loads(results.read_text())["models"][dense_model.name]["ratio"]
    assert re.search(
        rf"\| `{dense_model.name}` \| .* \| {ratio:.2f} \|", capfdbinary.readouterr().out.decode()
    )
    assert dense_model.name in "".join(ElementTree.parse(chart).getroot().itertext())


def test_a_target_is_compared_with_what_its_script_prints():
    latency = targets.TARGETS["latency"]
    assert latency.misses(suite.summarise([1.0, 1.6])) == []
    assert latency.misses(suite.summarise([0.9, 2.0])) == ["'least 0.90' should be at least 1.0"]
    assert len(latency.misses("")) == 2
