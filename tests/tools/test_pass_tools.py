"""The tools of a pass's author: the check of answers, `reduce`, the picture and CHECK lines."""

import re
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from random_graphs.comparing import faults
from random_graphs.forms import Form
from random_graphs.graph import Graph

import tf2iree
import tf2iree.ir
from tf2iree.framework import plugins

pytestmark = pytest.mark.usefixtures("scratch_registry")
PLUGIN = Path(__file__).with_name("faulty_passes.py")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Its one `Relu6` lies in a loop, between other work, beside a variable and another export."""
    module, weights = tf.Module(), np.random.default_rng(0).standard_normal((4, 4), np.float32)
    module.total = tf.Variable(0.0)

    def run(x):
        y = tf.nn.leaky_relu(x @ weights) * 9
        _, y = tf.while_loop(lambda i, _: i < 2, lambda i, y: (i + 1, tf.nn.relu6(y) + 1), (0, y))
        module.total.assign_add(tf.reduce_sum(y))
        return tf.sqrt(y) @ weights, module.total.read_value()

    specs = [tf.TensorSpec([None, 4])]
    module.other = tf.function(tf.sin, specs, autograph=False)
    module.run = tf.function(run, specs, autograph=False)
    path = tmp_path_factory.mktemp("looping")
    tf.saved_model.save(module, path, signatures={})
    return path


def with_pass(cli, command, model, name, *flags):
    return cli(command, model, "--load-plugin", PLUGIN, f"--insert-after=simplify={name}", *flags)


def test_the_check_names_the_pass_that_changes_the_answers(cli, model):
    wrong = with_pass(cli, "opt", model, "cse,forget-the-clip,keep-the-clip", "--check-answers")
    assert wrong.status == 1
    assert "pass 'forget-the-clip' changes the answers: in result 0 of run(" in wrong.err
    right = with_pass(cli, "opt", model, "keep-the-clip", "--check-answers")
    assert (right.status, right.out) == (0, "No pass changes the answers.\n")


def test_verify_names_the_pass_where_no_layer_differs(dense_model):
    """The copy that returns every layer's result gives this pattern nothing to match."""

    @tf2iree.ir.pattern("tf.Relu")
    def drop_hidden_relu(op, rewriter):
        tf2iree.ir.expect(len(rewriter.users(op.result)) == 1, "it has other users")
        rewriter.replace(op, op.operands[0])

    members = {"name": "drop", "patterns": (drop_hidden_relu,), "__module__": __name__}
    faulty = type("Drop", (tf2iree.RewritePass,), members)()
    pipeline = tf2iree.PassManager("tf-to-iree").insert_before("tf-merge-identical-exports", faulty)
    report = tf2iree.verify(dense_model, inputs={"serve": [(np.ones((1, 20)),)]}, pipeline=pipeline)
    assert (report.checks[0].layer, report.checks[0].faulty_pass) == (None, "drop")
    assert "the first pass that changes the answers is drop" in str(report)


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        pytest.param(
            "forget-the-clip",
            "pass 'forget-the-clip' changes the answers",
            marks=pytest.mark.thorough,
        ),
        ("crash", "pass 'crash' crashes (Killed)"),
        ("break-dominance", "pass 'break-dominance' left invalid IR"),
    ],
)
def test_reduce_finds_the_one_op_that_shows_the_fault(name, fault, cli, model):
    outcome = with_pass(cli, "reduce", model, name)
    assert f"to 1 op, on which {fault}" in outcome.err
    assert re.findall(r'"(tf[\w.]+)"\(', outcome.out) == ["tf.Relu6"]


def test_reduce_reaches_into_the_body_that_equal_exports_share(cli, tmp_path):
    def serve(x):
        for _ in range(40):
            x = tf.sinh(x)
        return tf.sqrt(tf.nn.relu6(x))

    module = tf.Module()
    module.serve = tf.function(serve, [tf.TensorSpec([4])], autograph=False)
    tf.saved_model.save(module, tmp_path / "model", signatures=module.serve)
    assert "@shared_body" in cli("opt", tmp_path / "model", "--pass-pipeline=tf-simplify").out
    outcome = with_pass(cli, "reduce", tmp_path / "model", "crash")
    assert re.findall(r'"(tf[\w.]+)"\(', outcome.out) == ["tf.Relu6"]


def test_reduce_says_if_nothing_is_wrong(cli, dense_model, tmp_path):
    outcome = cli("reduce", dense_model, "-o", tmp_path / "small.mlir")
    assert (outcome.status, "nothing to reduce" in outcome.err) == (1, True)
    assert not (tmp_path / "small.mlir").exists()


def test_the_random_programs_are_reduced():
    plugins.load_file(PLUGIN)
    source = "def graph(x): return [tf.exp(tf.nn.relu6(x * 9))]"
    graph = Graph("clipped", source, [tf.TensorSpec([4])], [[np.ones(4, np.float32)]], 1e-4)
    pipeline = tf2iree.PassManager("tf-to-iree").insert_after("simplify", "forget-the-clip")
    (report,) = faults([graph], [Form("faulty", {"pipeline": pipeline})])
    assert re.findall(r'"(tf[\w.]+)"\(', report) == ["tf.Relu6"]


def test_the_picture_has_the_ops_and_escapes_their_names(cli, tmp_path):
    (tmp_path / "in.mlir").write_text(r"""
    func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
      %0 = "tf.Neg"(%x) : (tensor<4xf32>) -> tensor<4xf32> loc("a\22]; b\\")
      return %0 : tensor<4xf32>
    }""")
    picture = cli("opt", tmp_path / "in.mlir", "--dot").out
    assert r'n2 [label="tf.Neg\na\"]; b\\"];' in picture
    assert 'n1 -> n2 [label="4xf32"];' in picture


TEST = """\
// RUN: tf2iree opt %s --split-input-file \\
// RUN:   --pass-pipeline=tf-lower-to-linalg | FileCheck %s

// A remark that stays.
// CHECK: something old
func.func @main(%x: tensor<?x2xf32>) -> tensor<*xf32> {
  %w = "tf.Const"() {value = dense<[[1.0, 2.0]]> : tensor<1x2xf32>} : () -> tensor<1x2xf32>
  %0 = "tf.AddV2"(%x, %w) : (tensor<?x2xf32>, tensor<1x2xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

func.func @"other one"() {
  return
}
"""


@pytest.mark.parametrize("saved", [TEST.encode(), TEST.replace("\n", "\r\n").encode("utf-8-sig")])
def test_written_checks_hold_and_catch_a_change(saved, cli, tmp_path):
    def holds(output):
        filecheck = Path(sysconfig.get_path("scripts"), "filecheck")
        return (
            subprocess.run([filecheck, test], input=output.encode(), capture_output=True).returncode
            == 0
        )

    (test := tmp_path / "a test.mlir").write_bytes(saved)
    assert cli("update-checks", test).status == 0
    text = test.read_text()
    assert "A remark that stays." in text
    assert "something old" not in text
    output = cli("opt", test, "--split-input-file", "--pass-pipeline=tf-lower-to-linalg").out
    assert holds(output)
    assert not holds(output.replace("addf", "subf"))
    cli("update-checks", test)
    assert test.read_text() == text


def test_a_test_that_cannot_run_is_left_as_it_is(cli, tmp_path):
    (test := tmp_path / "test.mlir").write_text(broken := TEST.replace("tf-lower", "tf-slower"))
    assert "unknown pass" in cli("update-checks", test).err
    assert test.read_text() == broken
