"""One artifact for several CPUs."""

import numpy as np
import pytest
import tensorflow as tf
from random_graphs.prelude import trained

import tf2iree
from tf2iree.runtime import processor
from tf2iree.runtime.vmfb import Vmfb

CPUS = ["x86-64-v2", "aarch64", "x86-64-v3", "x86-64-v4"]
TABLE, FILTERS = trained(0, [3001, 64], 0.1), trained(1, [3, 3, 64, 64], 0.05)
IDS = np.arange(0, 2880, 20, np.int32).reshape(1, 12, 12)


class Network(tf.Module):
    """Its table is an embedding and, transposed, a layer of ragged width."""

    def __init__(self):
        self.calls = tf.Variable(np.zeros(500, np.int32))

    @tf.function(input_signature=[tf.TensorSpec([None, 12, 12], tf.int32)], autograph=False)
    def __call__(self, ids):
        self.calls.assign_add(np.ones(500, np.int32))
        features = tf.nn.conv2d(tf.gather(TABLE, ids), FILTERS, 1, "SAME")
        return tf.matmul(tf.reduce_mean(features, [1, 2]), TABLE, transpose_b=True)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    tf.saved_model.save(Network(), path := tmp_path_factory.mktemp("fleet"), signatures={})
    return path


@pytest.fixture(scope="module")
def artifact(saved):
    return tf2iree.compile(saved, cpu=CPUS)


def without(monkeypatch, *prefixes):
    flags = frozenset(each for each in processor._cpu_flags() if not each.startswith(prefixes))
    monkeypatch.setattr(processor, "_cpu_flags", lambda: flags)


def test_the_weights_are_stored_once(artifact):
    assert Vmfb(artifact).contents.weights < 1.03 * (TABLE.nbytes + FILTERS.nbytes)


@pytest.mark.parametrize("lacking", [(), ("avx512",), ("avx",)], ids=str)
def test_load_takes_the_best_module_and_it_answers_rightly(artifact, monkeypatch, lacking):
    without(monkeypatch, *lacking)
    features, model = Vmfb(artifact).target.features, artifact.load()
    assert {"avx2", "avx512f"} & {*features} == {"avx2", "avx512f"} & processor._cpu_flags()
    np.testing.assert_allclose(model(IDS), Network()(IDS), atol=1e-5)
    assert model.calls.numpy().tolist() == [1] * 500


def test_a_cpu_that_can_run_none_is_told_what_it_lacks(artifact, monkeypatch):
    without(monkeypatch, "avx", "sse4")
    with pytest.raises(tf2iree.Error, match=r"lacks sse4\.1, sse4\.2, which"):
        artifact.load()


@pytest.mark.parametrize("options", [{"weights": "int4"}, {"precision": "int8"}], ids=str)
def test_codes_are_packed_at_load_as_they_are_ahead(saved, options):
    both, one = (
        tf2iree.compile(saved, cpu=cpu, **options).load()(IDS)
        for cpu in (["aarch64", "x86-64-v3"], "x86-64-v3")
    )
    np.testing.assert_array_equal(both, one)


def test_the_command_takes_a_list(cli, dense_model, tmp_path):
    done = cli(
        "compile", dense_model, "-o", tmp_path / "out", "--cpu", "x86_64,x86-64-v3", "--statistics"
    )
    assert "Needs: any x86_64 CPU; or any x86-64-v3 CPU" in done.out
    assert "select_contraction" in done.err
