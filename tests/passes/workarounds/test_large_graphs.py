"""What IREE fails on in the graphs of the Object Detection API."""

import subprocess
from pathlib import Path

import numpy as np
import tensorflow as tf
from frontend.models import assert_same, normal, spec, traced

import tf2iree
from tf2iree.backend import driver


def test_a_batch_of_over_a_thousand_boxes_each():
    @traced(spec(None, 1278, 4))
    def decode(codes):
        centre, _, size, scale = tf.unstack(tf.transpose(tf.reshape(codes, [-1, 4])))
        middle, half = centre / 10 * scale + scale / 2, tf.exp(size / 5) * scale / 2
        return tf.transpose(tf.stack([middle - half, middle + half]))

    codes = normal(2, 1278, 4)
    assert_same(tf2iree.compile(decode).load()(codes), decode(codes))


def test_waits_are_hidden_once_iree_has_given_up_on_them(monkeypatch):
    """Only a graph of thousands of ops makes it give up, so here that failure is staged."""
    real_run, inputs = subprocess.run, []

    def run(command, **options):
        if "iree-stream-optimization-pipeline" in " ".join(command):
            inputs.append(Path(command[1]).read_text(encoding="utf-8"))
            if len(inputs) == 1:
                log = "<unknown>:0: error: failed to solve for timepoint coverage"
                return subprocess.CompletedProcess(command, 1, "", log)
        return real_run(command, **options)

    @traced(spec(None), spec(dtype=tf.int32))
    def repeat(x, count):
        return tf.while_loop(lambda i, _: i < count, lambda i, y: (i + 1, tf.sin(y)), (0, x))[1]

    monkeypatch.setattr(driver.subprocess, "run", run)
    model = tf2iree.compile(repeat).load()
    first, second = (each.count("util.optimization_barrier") for each in inputs)
    assert second > first
    assert_same(model(normal(5), 2), np.sin(np.sin(normal(5))))
