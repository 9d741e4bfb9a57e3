"""`tf2iree serve`, against what TensorFlow Serving's REST API documents."""

import base64
import json
import math
import re
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import tensorflow as tf
from servers import serving

import tf2iree
from tf2iree.runtime.cores import core_count
from tf2iree.tools.serving import examples


def signature(function, **specs):
    named = [tf.TensorSpec(*spec, name=name) for name, spec in specs.items()]
    return tf.function(function, input_signature=named, autograph=False)


def parsed(inputs):
    features = {
        "x": tf.io.FixedLenFeature([1], "float32"),
        "n": tf.io.FixedLenFeature([1], "int64", 0),
    }
    found = tf.io.parse_example(inputs, features)
    return found["x"] + tf.cast(found["n"], "float32")


def classify(inputs):
    x = parsed(inputs)
    return {"classes": tf.tile([["low", "high"]], [tf.size(x), 1]), "scores": tf.concat([-x, x], 1)}


def spin(steps):
    return {
        "y": tf.while_loop(lambda n, y: n < steps, lambda n, y: (n + 1, y / 2 + 1), (0, 0.0))[1]
    }


@pytest.fixture(scope="module")
def artifact(tmp_path_factory):
    folder, texts = tmp_path_factory.mktemp("served"), ([None], tf.string)
    signatures = {
        "serving_default": signature(lambda x: {"y": x * 0.5 + 3}, x=([None, 1],)),
        "mixed": signature(
            lambda tag, count: {"tag": tag, "tag_bytes": tag, "is_many": count > 1},
            tag=texts,
            count=([None, 2], tf.uint8),
        ),
        "pick": signature(lambda n: {"y": tf.gather([1.5, 2.5], n)}, n=([None], tf.int32)),
        "spin": signature(spin, steps=([], tf.int32)),
        "regress": signature(lambda inputs: {"outputs": parsed(inputs)}, inputs=texts),
        "classify": signature(classify, inputs=texts),
    }
    tf.saved_model.save(tf.Module(), folder / "saved", signatures)
    tf2iree.compile(folder / "saved").save(folder / "half.vmfb")
    return folder / "half.vmfb"


@pytest.fixture(scope="module")
def server(artifact):
    with serving(artifact, "--max-body-bytes=300000") as started:
        yield started


def b64(data):
    return {"b64": base64.b64encode(data).decode()}


def test_it_listens_on_loopback_under_the_name_of_the_file(server):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/v1/models/half", server.url)
    assert server.ask("/health") == (200, {"status": "ok"})


@pytest.mark.parametrize(
    ("request_", "answer"),
    [
        ({"instances": [[1], [2.2]]}, {"predictions": [[3.5], [4.1]]}),
        ({"instances": [1.0, 2.0, 5.0]}, {"predictions": [3.5, 4.0, 5.5]}),
        ({"instances": [{"x": [1]}], "signature_name": ""}, {"predictions": [[3.5]]}),
        ({"inputs": [[1]]}, {"outputs": [[3.5]]}),
        ({"inputs": {"x": [[-math.inf]]}}, {"outputs": [[-math.inf]]}),
        ({"signature_name": "spin", "inputs": 2}, {"outputs": 1.5}),
        (
            {"signature_name": "mixed", "instances": [{"tag": "é", "count": [1, 255]}]},
            {
                "predictions": [
                    {"tag": "é", "tag_bytes": b64("é".encode()), "is_many": [False, True]}
                ]
            },
        ),
        (
            {"signature_name": "mixed", "inputs": {"tag": [b64(b"\xff\0")], "count": [[2, 0]] * 2}},
            {
                "outputs": {
                    "tag": [b64(b"\xff\0")],
                    "tag_bytes": [b64(b"\xff\0")],
                    "is_many": [[True, False]] * 2,
                }
            },
        ),
    ],
)
def test_predict(server, request_, answer):
    assert server.ask(":predict", request_) == (200, answer)


def test_classify_and_regress(server):
    request = {"context": {"n": -2}, "examples": [{"x": 1.0}, {"x": [2.5]}]}
    regression = server.ask("/versions/1:regress", request | {"signature_name": "regress"})
    assert regression == (200, {"results": [-1, 0.5]})
    _, answer = server.ask(":classify", request | {"signature_name": "classify"})
    assert answer == {"results": [[["low", 1], ["high", -1]], [["low", -0.5], ["high", 0.5]]]}


def test_an_example_is_what_tensorflow_reads():
    given = {"é": ["a" * 200, b64(b"\0")], "n": [True, -(2**63), 300], "x": [1, 0.5], "none": []}
    found = tf.train.Example.FromString(examples.serialized(given)).features.feature
    assert found["é"].bytes_list.value == [b"a" * 200, b"\0"]
    assert found["n"].int64_list.value == [1, -(2**63), 300]
    assert (found["x"].float_list.value, found["none"].WhichOneof("kind")) == ([1, 0.5], None)


def test_status_and_metadata(server):
    status = {
        "version": "1",
        "state": "AVAILABLE",
        "status": {"error_code": "OK", "error_message": ""},
    }
    assert server.ask("") == server.ask("/versions/1") == (200, {"model_version_status": [status]})
    _, metadata = server.ask("/metadata")
    assert metadata["model_spec"] == {"name": "half", "signature_name": "", "version": "1"}
    signatures = metadata["metadata"]["signature_def"]["signature_def"]
    assert signatures["classify"]["method_name"] == "tensorflow/serving/classify"
    x = signatures["serving_default"]["inputs"]["x"]
    assert (x["dtype"], [each["size"] for each in x["tensor_shape"]["dim"]]) == (
        "DT_FLOAT",
        ["-1", "1"],
    )


def mixed(**inputs):
    return {"signature_name": "mixed", "inputs": {"tag": ["a"], "count": [[1, 2]]} | inputs}


@pytest.mark.parametrize(
    ("path", "request_", "status", "cause"),
    [
        (":predict", b"{", 400, "not JSON"),
        (":predict", b"\xff", 400, "not JSON"),
        (":predict", b"[" * 100_000, 400, "not JSON"),
        (":predict", [], 400, "must be a JSON object"),
        (":predict", {}, 400, "exactly one of"),
        (":predict", {"instances": []}, 400, "at least one item"),
        (":predict", {"instances": [[1], [1, 2]]}, 400, "differ in length"),
        (":predict", {"instances": [[1, 2]]}, 400, r"must be float32\[\?, 1\]"),
        (":predict", {"instances": [["1"]]}, 400, 'cannot hold "1"'),
        (":predict", {"instances": [[None]]}, 400, "cannot hold null"),
        (":predict", {"instances": [[10**400]]}, 400, "beyond the range"),
        (":predict", {"instances": [{"z": [1]}]}, 400, "'z'"),
        (":predict", {"inputs": 1, "signature_name": "spim"}, 400, "did you mean 'spin'"),
        (":predict", {"inputs": 1, "signature_name": "\ud800"}, 400, "signature"),
        (":predict", {"inputs": [2], "signature_name": "pick"}, 400, "out of range"),
        (
            ":predict",
            {"inputs": {"tag": ["a"]}, "signature_name": "mixed"},
            400,
            "'count' is missing",
        ),
        (":predict", mixed(count=[[1, 256]]), 400, "beyond the range of uint8"),
        (":predict", mixed(count=[[1, 1.5]]), 400, "cannot hold 1.5"),
        (":predict", mixed(tag=[{"b64": "*"}]), 400, "not valid base64"),
        (":predict", mixed(tag=["\ud800"]), 400, "not valid UTF-8"),
        (":regress", {"examples": [{"x": 1.0}]}, 400, "cannot regress"),
        (
            ":regress",
            {"examples": [{"x": [[1]]}], "signature_name": "regress"},
            400,
            "list of lists",
        ),
        (":predict", b" " * 300_001, 413, "limit of 300000 bytes"),
        (":predict", None, 405, "needs POST"),
        (":guess", {}, 400, "the path must be"),
        ("/versions/2:predict", {}, 404, "version 2"),
        ("/labels/stable", None, 404, "label 'stable'"),
        ("/v1/models/whole", None, 404, "no model 'whole'"),
        ("/v1/other", None, 404, "Not Found"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_request_is_told_its_cause(server, path, request_, status, cause):
    found, answer = server.ask(path, request_)
    assert found == status and re.search(cause, answer["error"]), answer


def test_a_body_of_unknown_length_is_cut_off(server):
    connection = server.connect()
    connection.request("POST", "/v1/models/half:predict", iter([b" " * 200_000] * 2))
    assert connection.getresponse().status == 413


def metric(server, name):
    _, text = server.ask("/monitoring/prometheus/metrics")
    return float(re.search(rf"^tf2iree_{re.escape(name)} (.*)", text, re.MULTILINE)[1])


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_requests_share_a_call_and_only_a_bad_one_fails(artifact):
    with (
        serving(artifact, "--batch-size=4", "--batch-wait-ms=30000") as server,
        ThreadPoolExecutor(3) as pool,
    ):

        def together(*requests):
            documents = ({"signature_name": "pick", "instances": each} for each in requests)
            answers = pool.map(lambda document: server.ask(":predict", document), documents)
            return [answer.get("predictions", status) for status, answer in answers]

        assert together([0], [1, 0], [1]) == [[1.5], [2.5, 1.5], [2.5]]
        assert together([0], [1, 7], [1]) == [[1.5], 400, [2.5]]
        assert metric(server, "requests_of_a_call_count") == 2
        assert metric(server, 'requests_total{method="predict",status="200"}') == 5


def test_a_full_queue_is_refused_and_sigterm_lets_requests_finish(artifact):
    body = json.dumps({"signature_name": "spin", "inputs": 2}).encode()
    with serving(artifact, "--max-queue=1") as server:
        connections = [server.connect() for _ in range(core_count() + 1)]
        for each in connections:  # Each holds a place until its body is whole.
            each.request("POST", "/v1/models/half:predict", body[:1], {"Content-Length": len(body)})
        wait_until(lambda: metric(server, "requests_in_progress") == len(connections))
        assert server.ask(":predict", body) == (503, {"error": "the queue is full; try again soon"})
        server.process.send_signal(signal.SIGTERM)
        time.sleep(0.3)
        for each in connections:
            each.send(body[1:])
        assert {each.getresponse().read() for each in connections} == {b'{"outputs":1.5}'}
        assert server.process.wait(30) == 0


def test_versions_come_and_go_while_it_runs(artifact, tmp_path):
    def states():
        return {
            each["version"]: each["state"] for each in server.ask("")[1]["model_version_status"]
        }

    (tmp_path / "00000009").mkdir()
    shutil.copy(artifact, tmp_path / "00000009")
    negate = signature(lambda x: -x, x=([None],))
    with serving(tmp_path, "--name=ranker") as server:
        (tmp_path / "10.vmfb").write_bytes(artifact.read_bytes()[:999])
        wait_until(lambda: states() == {"10": "END", "9": "AVAILABLE"})
        assert server.ask(":predict", {"inputs": [2]})[1] == {"outputs": [4]}
        tf2iree.compile(negate).save(tmp_path / "10.vmfb")
        wait_until(lambda: states()["10"] == "AVAILABLE")
        assert server.ask(":predict", {"inputs": [2]})[1] == {"outputs": [-2]}
        assert server.ask("/versions/9:predict", {"inputs": [2]})[1] == {"outputs": [4]}
        (tmp_path / "10.vmfb").unlink()
        wait_until(lambda: states() == {"9": "AVAILABLE"})


def test_what_cannot_be_served_is_named(cli, artifact, server, tmp_path):
    assert "no numbered versions" in cli("serve", tmp_path).err
    shutil.copytree(artifact.with_name("saved"), tmp_path / "1")
    assert "from `tf2iree compile`" in cli("serve", tmp_path).err
    port = re.search(r":(\d+)/", server.url)[1]
    assert "Address already in use" in cli("serve", artifact, "--port", port).err
