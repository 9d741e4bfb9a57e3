import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import tf2iree
from tf2iree.framework import plugins

EXAMPLE = Path(__file__).parents[2] / "examples" / "plugin" / "my_plugin.py"

pytestmark = pytest.mark.usefixtures("scratch_registry")


class Custom(tf.Module):
    @tf.function(input_signature=[tf.TensorSpec([None])])
    def __call__(self, x):
        stand_in = tf.function(lambda x: x * 0, experimental_implements="SquarePlus")
        return tf.nn.relu(x), stand_in(x)


def test_a_plug_ins_pass_and_rule_work_in_compile(tmp_path, cli):
    tf.saved_model.save(Custom(), str(tmp_path))
    flags = ["--load-plugin", EXAMPLE, "--pass-pipeline=make-relu-leaky{alpha=0.5},tf-to-iree"]
    assert cli("compile", tmp_path, "-o", tmp_path / "model.vmfb", *flags).status == 0
    results = tf2iree.load(tmp_path / "model.vmfb")([-1.5, 1.5])
    np.testing.assert_allclose(results, [[-0.75, 1.5], [0.5, 2]])


def test_a_plug_in_is_listed_with_its_options_and_loads_once(cli):
    twice = ["--load-plugin", EXAMPLE] * 2
    assert "  make-relu-leaky\n      Replaces each" in cli("passes", *twice).out
    manual = cli("passes", "make-relu-leaky", *twice).out
    assert "| `alpha` | float | `0.1` | The slope below zero. |" in manual


def test_an_installed_plug_in_loads_by_its_entry_point(tmp_path, monkeypatch):
    record = tmp_path / "my_tf2iree_plugin-1.0.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Name: my-tf2iree-plugin\nVersion: 1.0\n")
    (record / "entry_points.txt").write_text("[tf2iree.plugins]\nmy-plugin = my_plugin\n")
    monkeypatch.setattr(sys, "path", [str(tmp_path), str(EXAMPLE.parent), *sys.path])
    plugins.load_entry_points.cache_clear()
    assert "make-relu-leaky" in tf2iree.PassManager("make-relu-leaky")
    del sys.modules["my_plugin"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (None, "there is no plug-in file"),
        ("def broken(:", "failed with SyntaxError"),
        ("\n1 / 0", "ZeroDivisionError: division by zero (at "),
        ("import tf2iree\ntf2iree.rule('Relu')(abs)", "override=True)\nnote: in the plug-in"),
    ],
)
def test_a_broken_plug_in_is_a_message(tmp_path, cli, source, message):
    file = tmp_path / "plugin.py"
    if source:
        file.write_text(source, encoding="utf-8-sig", newline="\r\n")
    outcome = cli("passes", "--load-plugin", file)
    assert outcome.status == 1
    assert message in outcome.err
