"""`verify`, `bench` and `run` on models that take strings."""

import json

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

import tf2iree
from tf2iree.runtime.vmfb import Vmfb
from tf2iree.tf_bridge.sources import read_source
from tf2iree.tools.comparison import compare
from tf2iree.tools.sampling import Sampler
from tf2iree.tools.verification.model_facts import ModelFacts

WORDS = ["zebra", "quagga", "okapi"]
FEATURES = {
    "animal": tf.io.FixedLenFeature([], tf.string),
    "size": tf.io.FixedLenFeature([2], tf.float32),
    "photo": tf.io.FixedLenFeature([], tf.string),
    "herds": tf.io.VarLenFeature(tf.int64),
}


def of_strings(*shape):
    return tf.function(input_signature=[tf.TensorSpec(shape, tf.string)], autograph=False)


class Zoo(tf.Module):
    def __init__(self):
        self.ids = tf.lookup.StaticHashTable(
            tf.lookup.KeyValueTensorInitializer(WORDS, [1, 2, 3]), 0
        )
        self.last = tf.Variable("")

    @of_strings(None, 1)
    def name(self, x):
        self.last.assign(x[-1, 0] + "\0")
        return {"id": self.ids.lookup(x[:, 0]), "loud": tf.strings.upper(x[:, 0])}

    @of_strings()
    def parse(self, x):
        parsed = tf.io.parse_single_example(x, FEATURES)
        pixels = tf.io.decode_jpeg(parsed["photo"], 3)
        return (
            self.ids.lookup(parsed["animal"]),
            parsed["size"],
            parsed["herds"].values,
            pixels[0, 0],
        )

    @of_strings(None)
    def row(self, x):
        return tf.io.decode_csv(x, [tf.constant([], tf.float32), [""]], ";")

    @of_strings()
    def sound(self, x):
        return tf.audio.decode_wav(x).audio[:2, 0]

    @of_strings()
    def photo(self, x):
        return tf.io.decode_png(x, 3)[0, 0]


@pytest.fixture(scope="module")
def zoo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zoo")
    tf.saved_model.save(Zoo(), folder / "model", signatures={})
    tf2iree.compile(folder / "model").save(folder / "zoo.vmfb")
    return folder / "model", folder / "zoo.vmfb"


def test_verify_finds_strings_that_each_parser_takes(zoo):
    report = tf2iree.verify(*zoo)
    assert report, report
    assert [each.remark for each in report.checks if each.remark] == []
    assert len(report.checks) == 15


def test_words_come_from_the_vocabulary_and_from_outside_it(zoo):
    (function,) = (each for each in Vmfb(zoo[1]).describe().functions if each.name == "name")
    texts = ModelFacts(lambda: read_source(zoo[0])).texts(function)
    (words,) = Sampler(50, 1, texts=texts).call(function, np.random.default_rng(0)).inputs
    assert {each.decode() for each in words.flat} > set(WORDS)


def test_strings_must_be_equal_to_the_last_byte():
    assert not compare(np.array([b"a"], object), np.array([b"a\0"], object), None).is_acceptable


@pytest.mark.parametrize(
    "contents",
    [b"okapi\nk\xc3\xb6ln", b"\xef\xbb\xbfokapi\r\nk\xc3\xb6ln\r\n", b"okapi\nk\xc3\xb6ln\n \n\n"],
)
def test_run_takes_the_lines_of_a_text_file(zoo, cli, tmp_path, contents):
    (tmp_path / "names.txt").write_bytes(contents)
    outcome = cli("run", zoo[1], "--function", "name", "--input", tmp_path / "names.txt", "-o", "-")
    assert json.loads(outcome.out) == {"id": [3, 0], "loud": ["OKAPI", "KöLN"]}


def test_run_names_a_text_file_in_another_encoding(zoo, cli, tmp_path):
    (tmp_path / "names.txt").write_text("okapi", encoding="utf-16")
    outcome = cli("run", zoo[1], "--function", "name", "--input", tmp_path / "names.txt")
    assert "names.txt' is not UTF-8" in outcome.err


def test_run_takes_a_word_an_image_and_a_sound(zoo, cli, tmp_path):
    def run(function, value):
        return cli("run", zoo[1], "--function", function, "--input", f"x={value}", "-o", "-")

    Image.new("RGB", (2, 2), (1, 2, 3)).save(tmp_path / "photo.PNG")
    (tmp_path / "sound.wav").write_bytes(tf.audio.encode_wav([[0.5], [-1.0]], 8000).numpy())
    assert json.loads(run("name", "zebra").out) == {"id": [1], "loud": ["ZEBRA"]}
    assert json.loads(run("photo", tmp_path / "photo.PNG").out) == [1, 2, 3]
    assert json.loads(run("sound", tmp_path / "sound.wav").out) == [0.5, -1]
    assert "missing.txt" in run("name", tmp_path / "missing.txt").err


def test_run_writes_strings_to_a_file_that_needs_no_pickle(zoo, cli, tmp_path):
    cli("run", zoo[1], "--function", "name", "--input", "x=okapi", "-o", tmp_path / "out.npz")
    assert np.load(tmp_path / "out.npz")["loud"].tolist() == [b"OKAPI"]


def test_bench_draws_an_image_for_an_artifact_alone(zoo, cli):
    assert cli("bench", zoo[1], "--function", "photo").status == 0
