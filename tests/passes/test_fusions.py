"""The patterns and kernels against TensorFlow, on programs that match them or nearly do."""

import textwrap
from collections import Counter

import numpy as np
import pytest
import tensorflow as tf
from array_programs import build_module
from random_graphs import forms, fusions, plumbing, state
from random_graphs.comparing import faults
from random_graphs.graph import Graph
from random_graphs.prelude import integers, recurrent, trained

import tf2iree
from tf2iree.ir import statistics

# Each motif leads one program for each instruction set.
SEEDS = {
    isa: range(n * len(fusions.MOTIFS), (n + 1) * len(fusions.MOTIFS))
    for n, isa in enumerate(["avx2", "avx512", "neon"])
}
IN_LOW_PRECISION = {"select_quantize", "select_dynamic_quantize", "look_up_in_codes"}
"""`cpu/test_low_precision_kernels.py` reaches these, where the plain form is the oracle."""


def graph(name, source, x, *, noise=0.0, outlier=None):
    signature = [tf.TensorSpec(x.shape)]
    return Graph(name, textwrap.dedent(source), signature, [[x]], noise, outlier=outlier)


def masked(x):
    """Zero but for a patch, whose edges cut through Winograd's tiles."""
    patch = np.zeros_like(x)
    patch[:, 5:14, 7:18] = x[:, 5:14, 7:18]
    return patch


SEQUENCE, IMAGE = integers(0, [5, 3, 8]), trained(0, [1, 24, 24, 16])
CELLS = [
    graph(
        "states_start_alike",
        "def graph(x): return tf.scan(lambda s, a: (s[0] + a, s[1] - a), x, (x[0], x[0]))",
        SEQUENCE,
    ),
    graph(
        "column_is_broadcast",
        "def graph(x): return [tf.scan(lambda h, a: h + a[:, 7:] * a, x, x[0])]",
        SEQUENCE,
    ),
    graph(
        "record_starts_as_the_sequence",
        """
        def graph(x):
            def step(t, h, record):
                return t + 1, h + x[4 - t], record.write(t, h)
            return [tf.while_loop(lambda t, *_: t < 4, step, (0, x[0], listed(x)))[2].stack()]
        """,
        SEQUENCE,
    ),
]
ROUNDING = [
    graph(
        "mean_is_compared",
        "def graph(x): return [tf.nn.conv2d(x, tf.ones([5, 5, 1, 1]), 1, 'VALID') / 25 >= 1]",
        np.ones([1, 8, 8, 1], np.float32),
    ),
    graph(
        "quotient_is_floored",
        "def graph(x): return [tf.floor(x @ integers(1, [8, 40], -99, 99) / 3)]",
        integers(2, [30, 8], -9, 9),
    ),
    graph(
        "counts_are_whole",
        "def graph(x): return [tf.nn.conv2d(x, tf.ones([3, 3, 16, 16]), 1, 'SAME') % 2]",
        masked(np.ones_like(IMAGE)),
    ),
]
REWRITTEN = [
    graph(
        "item_is_mirrored",
        """
        def graph(x):
            items = listed(x * 2)
            return [items.write(1, items.read(1)[:, ::-1]).stack()]
        """,
        integers(3, [3, 9, 20]),
    ),
    graph(
        "item_is_added_to_a_product",
        """
        def graph(x):
            def step(t, items):
                item = x[t] @ integers(1, [20, 8]) + items.read(tf.maximum(t - 1, 0))
                return t + 1, items.write(1 - t, item)
            return [tf.while_loop(lambda t, _: t < 2, step, (0, listed(x[..., :8])))[1].stack()]
        """,
        integers(4, [2, 9, 20]),
    ),
]
WINOGRAD = graph(
    "zeros_and_outliers_stay_in_their_windows",
    """
    def graph(x):
        y = tf.nn.conv2d(x, trained(1, [3, 3, 16, 16], 0.1), 1, 'SAME')
        return [y, tf.math.divide_no_nan(y, y)]
    """,
    masked(IMAGE),
    noise=2e-5,
    outlier=np.ravel_multi_index((0, 9, 10, 3), IMAGE.shape),
)


def check(graphs, *chosen):
    """Gives how often each pattern fired."""
    with statistics.recording() as record, forms.garbage_in_new_memory():
        reports = list(faults(graphs, chosen))
    assert not reports, "\n".join(reports)
    return record.rewrites


def optimising_patterns():
    """Those that the stage `optimize` and the CPU's kernels try, so a new one is among them."""
    manager = tf2iree.PassManager("optimize,select-cpu-kernels,plan-cpu-buffers")
    manager.run(build_module({}))
    names = (name for counts in manager.rewrites.values() for name in counts)
    return [name for name in names if name not in IN_LOW_PRECISION]


def test_random_programs_agree_and_reach_every_pattern():
    fired = Counter()
    for isa, seeds in SEEDS.items():
        fired.update(check(map(fusions.generate, seeds), forms.tuned(isa)))
    assert [name for name in optimising_patterns() if not fired[name]] == [], fired


def test_random_programs_agree_in_the_plain_form():
    fired = check(map(fusions.generate, SEEDS["avx2"]), forms.plain())
    assert [name for name in optimising_patterns() if fired[name]] == []


def test_loops_and_branches_hand_on_tensors_of_any_size():
    check(map(plumbing.generate, range(8)), forms.tuned("avx2", threads=(1,)))


def test_variables_and_tables_keep_their_own_values():
    check(map(state.generate, range(208, 216)), forms.tuned("avx2", threads=(3,)))


def test_cells_keep_their_values_apart_in_the_kernel():
    assert check(CELLS, forms.tuned("avx2"))["select_recurrence"] == len(CELLS)


def test_an_item_is_read_before_it_is_overwritten():
    check(REWRITTEN, forms.tuned("avx2"), forms.plain())


def test_a_branch_chooses_between_tensors_of_two_sizes():
    source = """
    def graph(x, y, c):
        a, b = x * 2, y + 1
        swapped = tf.cond(c, lambda: [a, b], lambda: [b, a])
        return [tf.cond(c, lambda: x, lambda: y) + 1, tf.concat(swapped, 0), *swapped]
    """
    signature = [tf.TensorSpec([None]), tf.TensorSpec([None]), tf.TensorSpec([], tf.bool)]
    short, long = trained(0, [2]), trained(1, [40])
    calls = [[*pair, np.array(c)] for pair in [(short, long), (long, short)] for c in (True, False)]
    check([Graph("choice", textwrap.dedent(source), signature, calls, 0.0)], forms.tuned("avx2"))


def test_a_branch_swaps_a_tensor_and_its_part():
    source = """
    def graph(x, n):
        whole = x * 2
        part = -whole[:n]
        return [tf.concat(tf.cond(n > 1, lambda: [part, whole], lambda: [whole, part]), 0) ** 2]
    """
    signature = [tf.TensorSpec([None, 3]), tf.TensorSpec([], tf.int32)]
    calls = [[trained(0, [4, 3]), np.array(n, np.int32)] for n in range(4)]
    check([Graph("swap", textwrap.dedent(source), signature, calls, 0.0)], forms.tuned("avx2"))


def test_a_loop_hands_on_one_tensor_twice():
    source = """
    def graph(x, n):
        def step(t, h, a, b):
            return t + 1, tf.tanh(h + x), a.write(t, h), b.write(t, h)
        lists = [listed(tf.zeros([1, 3])) for _ in range(2)]
        _, h, a, b = tf.while_loop(lambda t, *_: t < tf.minimum(n, 1), step, (0, x * 2, *lists))
        return [tf.nn.relu6(b.stack()), h, a.stack()]
    """
    signature = [tf.TensorSpec([3]), tf.TensorSpec([], tf.int32)]
    calls = [[trained(0, [3]), np.array(n, np.int32)] for n in range(2)]
    check([Graph("twice", textwrap.dedent(source), signature, calls, 0.0)], forms.tuned("avx2"))


def test_a_side_of_a_branch_hands_on_a_filled_tensor():
    source = """
    def graph(x, n):
        zeros = listed(tf.zeros([2, tf.size(x), 9])).write(0, tf.zeros([tf.size(x), 9])).stack()
        longer = tf.concat([zeros, -zeros], 0)
        return [tf.switch_case(n, [lambda: zeros, lambda: longer, lambda: zeros * 1]) + 1]
    """
    signature = [tf.TensorSpec([None]), tf.TensorSpec([], tf.int32)]
    calls = [[trained(0, [3]), np.array(n, np.int32)] for n in range(3)]
    check([Graph("filled", textwrap.dedent(source), signature, calls, 0.0)], forms.tuned("avx2"))


def test_softmax_of_one_row_of_unknown_length():
    rows = [[trained(0, [1, length])] for length in (1, 50)]
    source = "def graph(x): return [tf.nn.softmax(x)]"
    check([Graph("one_row", source, [tf.TensorSpec([1, None])], rows, 0.0)], forms.plain())


def test_a_bad_index_fails_the_call_though_its_check_waits():
    module, table = tf.Module(), trained(0, [5, 8])
    module.bags = tf.function(
        lambda a, b: tf.reduce_sum(tf.gather(table, a), 1) * tf.gather(table, b),
        input_signature=[tf.TensorSpec([1, None], tf.int32), tf.TensorSpec([None], tf.int32)],
    )
    bags = tf2iree.compile(module).load().bags
    for a, b in [([[0, 5]], [1]), ([[0, 4]], [-(2**31)])]:
        with pytest.raises(tf2iree.Error, match="out of range"):
            bags(a, b)
    np.testing.assert_allclose(bags([[0, 4]], [1]), module.bags([[0, 4]], [1]), rtol=1e-6)


def test_exact_sums_stay_exact():
    fired = check(ROUNDING, forms.tuned("avx2"))
    assert fired["select_convolution"] + fired["select_narrow"] + fired["select_contraction"] == 3


@pytest.mark.parametrize("isa", SEEDS)
def test_winograd_keeps_its_errors_in_proportion(isa):
    assert check([WINOGRAD], forms.tuned(isa))["select_winograd"] == 1


def test_winograd_has_an_option_and_a_flag(cli, tmp_path):
    tf.saved_model.save(WINOGRAD.module, tmp_path / "model", signatures={})
    with statistics.recording() as record:
        tf2iree.compile(tmp_path / "model", cpu="x86-64-v3", winograd=False)
        flags = ["--cpu=x86-64-v3", "--no-winograd"]
        assert cli("compile", tmp_path / "model", "-o", tmp_path / "out", *flags).status == 0
    assert (record.rewrites["select_winograd"], record.rewrites["select_convolution"]) == (0, 2)


@pytest.mark.parametrize("isa", ["avx512", "avx2"])
def test_a_layer_can_read_the_wide_panels_of_a_recurrence(isa):
    inner, outer = trained(0, [104, 208], 0.1), trained(1, [104, 208], 0.1)

    @tf.function(input_signature=[tf.TensorSpec([1, 20, 104])], autograph=False)
    def run(x):
        states, _ = recurrent(x, outer, inner, backwards=False)
        return states[0] @ inner

    with statistics.recording() as record:
        model = tf2iree.compile(run, **forms.tuned(isa).options).load()
    assert record.rewrites["select_recurrence"] == 1
    x = trained(2, [1, 20, 104])
    np.testing.assert_allclose(model(x), run(x), atol=1e-4)
