"""Calls from several threads: those that write no state overlap, and the others take turns."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
import tensorflow as tf

import tf2iree
from tf2iree.runtime.vmfb import Vmfb

from .conftest import spec, traced


class Account(tf.Module):
    def __init__(self):
        self.gain, self.mirror = tf.Variable(1.0), tf.Variable(-1.0)
        self.double = traced(lambda x: x * 2, spec())
        self.scale = traced(lambda x: x * self.gain, spec())
        self.balance = traced(lambda: self.gain + self.mirror)
        self.step = traced(lambda: [self.gain.assign_add(1.0), self.mirror.assign_sub(1.0)])


@pytest.fixture(scope="module")
def artifacts(tmp_path_factory):
    tf.saved_model.save(Account(), path := tmp_path_factory.mktemp("account"), signatures={})
    return {target: tf2iree.compile(path, target) for target in ("cpu", "c")}


@pytest.fixture(params=[("cpu", 1), ("cpu", 2), ("c", 2)], ids=str)
def account(artifacts, request):
    target, threads = request.param
    return artifacts[target].load(threads=threads)


@contextmanager
def busy(model):
    """Another thread has the turn meanwhile, as it has during a long call."""
    has_turn, may_end = threading.Event(), threading.Event()

    def hold():
        with model.variables._session.turn():
            has_turn.set()
            may_end.wait(30)

    with ThreadPoolExecutor(2) as pool:
        pool.submit(hold)
        has_turn.wait()
        try:
            yield pool
        finally:
            may_end.set()


def test_each_function_says_what_it_does_with_state(artifacts):
    uses = {each.symbol: each.state_use for each in Vmfb(artifacts["cpu"]).exports}
    assert [uses[name] for name in ("double", "scale", "step")] == ["none", "reads", "writes"]


def test_only_a_call_that_writes_waits(account):
    with busy(account) as pool:
        assert pool.submit(lambda: [account.double(2), account.scale(2)]).result(20) == [4, 2]
        writing = pool.submit(account.step)
        with pytest.raises(TimeoutError):
            writing.result(0.1)
    assert writing.result() == [2, -2]


def test_a_call_that_overlaps_sees_each_assignment(account):
    for change, gain in [
        (lambda: account.gain.assign(5), 5),
        (account.step, 6),
        (account.variables.reset, 1),
    ]:
        change()
        with busy(account) as pool:
            scaled = pool.submit(account.scale, 1)
            threading.Event().wait(0.05)
        assert scaled.result() == gain
        with busy(account) as pool:
            assert pool.submit(account.scale, 2).result(20) == 2 * gain


def test_no_update_is_lost_or_seen_in_part(account):
    def work(_):
        for _ in range(100):
            gain, _ = account.step()
            assert account.balance() == 0 and account.scale(1) >= gain

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(6)))
    assert account.gain.numpy() == 601
