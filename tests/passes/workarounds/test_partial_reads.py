"""A tensor that is a result, and of which another op reads only a part."""

import pytest
import tensorflow as tf
from random_graphs import forms
from random_graphs.comparing import faults
from random_graphs.graph import Graph
from random_graphs.prelude import integers

READS = {
    "depthwise": "tf.nn.depthwise_conv2d(y, integers(1, [1, 1, 6, 1]), [1, 2, 2, 1], 'SAME')",
    "max_pool": "tf.nn.max_pool2d(y, 1, 2, 'VALID')",
    "avg_pool": "tf.nn.avg_pool2d(y, 1, [1, 3, 2, 1], 'SAME')",
    "one_channel": "tf.nn.conv3d(y[..., None], tf.fill([1] * 5, 3.0), [1, 2, 2, 2, 1], 'VALID')",
    "diagonal": "tf.einsum('biic,bijc->bijc', y, x)",
    "slice": "y[:, ::2, 1:] + 1",
}


def graphs():
    x = integers(0, [2, 7, 7, 6])
    for name, read in READS.items():
        for batch in (2, None):
            source = f"def graph(x):\n    y = x * 3 + 1\n    return [y, {read}]"
            yield Graph(f"{name}_{batch}", source, [tf.TensorSpec([batch, 7, 7, 6])], [[x]], 0.0)


@pytest.mark.parametrize("form", [forms.plain(), forms.tuned("avx2")], ids=["plain", "tuned"])
def test_the_whole_tensor_is_computed(form):
    with forms.garbage_in_new_memory():
        assert list(faults(list(graphs()), [form], reduces=False)) == []
