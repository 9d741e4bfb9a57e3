"""Every kind of state, compiled in one module and followed across calls beside TensorFlow."""

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.framework import op_def_registry

import tf2iree
from tf2iree.passes.simplify.optimizer_formulas import FORMULAS

from .models import assert_same, normal, saved, spec, traced

STEPS = {}
"""Each takes a variable of shape [4, 3], an input of that shape, and two indices below 4."""


def step(function):
    STEPS[function.__name__] = function


def scatter(name, is_nd=False):
    def update(v, x, i):
        if is_nd:
            return getattr(tf.raw_ops, name)(ref=v.handle, indices=i[:, None], updates=x[:2])
        return getattr(tf.raw_ops, name)(resource=v.handle, indices=i, updates=x[:2])

    STEPS[name] = lambda v, x, i: (update(v, x, i), None)[1]


for kind in ("Update", "Add", "Sub", "Min", "Max"):
    scatter(f"ResourceScatterNd{kind}", is_nd=True)
for kind in ("Update", "Add", "Sub", "Min", "Max", "Mul", "Div"):
    scatter(f"ResourceScatter{kind}")


@step
def scatter_of_one_scalar(v, x, i):
    tf.raw_ops.ResourceScatterAdd(resource=v.handle, indices=i[None], updates=x[0, 0])


@step
def slices_and_gathers(v, x, i):
    v[i[0], 1:].assign(x[0, :2])
    batched = tf.gather(v, tf.tile(i[None] % 3, [4, 1]), batch_dims=1)
    return v.sparse_read(i), v.gather_nd([[i[1], 2]]), batched


@step
def shape_and_initialisation(v, x, i):
    return tf.raw_ops.VariableShape(input=v.handle), v.is_initialized()


@step
def write_in_a_branch_in_a_loop(v, x, i):
    def body(k):
        tf.switch_case(k, [lambda: v.assign_add(x), lambda: v * 1, lambda: v.assign(v * x)])
        return [k + 1]

    tf.while_loop(lambda k: k < i[0], body, [0])


@step
def write_in_a_loop_condition(v, x, i):
    def condition(k, _):
        v.assign_add(x)
        return k < i[0]

    return tf.while_loop(condition, lambda k, y: (k + 1, y + v), (0, x))[1]


@step
def one_variable_twice_in_a_function_that_stays(v, x, i):
    @tf.function(autograph=False, experimental_attributes={"_noinline": True})
    def inner(target, source, axis):
        target.assign_add(x)
        return tf.reduce_sum(source, axis)

    axis = tf.constant(1)
    return inner(v, v, axis) + tf.cond(i[0] > 1, lambda: inner(v, v, axis), lambda: x[:, 0])


@step
def gradient_of_nested_conditionals(v, x, i):
    def inner():
        return tf.cond(i[1] > 1, lambda: tf.tanh(v * x), lambda: v * v * x)

    with tf.GradientTape() as tape:
        y = tf.cond(i[0] > 1, inner, lambda: tf.exp(v) * x)
    v.assign_sub(0.1 * tape.gradient(y, v))


@step
def gradient_of_a_loop_in_a_conditional(v, x, i):
    def loop():
        _, y = tf.while_loop(lambda k, _: k <= i[0], lambda k, y: (k + 1, tf.tanh(y * v)), (0, x))
        return y

    with tf.GradientTape() as tape:
        y = tf.cond(i[1] > 0, loop, lambda: x * v)
    v.assign_sub(0.1 * tape.gradient(y, v))


@step
def gradient_of_conditionals_in_a_loop(v, x, i):
    def inner(y):
        return tf.cond(i[1] > 1, lambda: y * y, lambda: y * v)

    def body(k, y):
        return k + 1, tf.cond(k % 2 == 0, lambda: tf.tanh(y * v), lambda: inner(y))

    with tf.GradientTape() as tape:
        y = tf.while_loop(lambda k, _: k <= i[0], body, (0, x))[1]
    v.assign_sub(0.1 * tape.gradient(y, v))


@step
def custom_gradient_under_jit_compile(v, x, i):
    @tf.custom_gradient
    def clipped(y):
        return y * y, lambda upstream: tf.minimum(upstream * y, 0.1)

    with tf.GradientTape() as tape:
        y = tf.function(clipped, jit_compile=True, autograph=False)(v * x)
    v.assign_sub(tape.gradient(y, v))


@step
def seeded_random_numbers(v, x, i):
    return (
        tf.raw_ops.RandomUniform(shape=[i[0]], dtype=tf.float32, seed=1, seed2=2),
        tf.raw_ops.RandomStandardNormal(shape=[3], dtype=tf.float32, seed=3, seed2=-4),
        tf.raw_ops.RandomUniformInt(shape=[3], minval=2, maxval=99, seed=5, seed2=6),
    )


def optimizer(name, options):
    """Its slots start positive, its settings differ from one another, and its indices repeat."""
    definition = op_def_registry.get(name)
    names = [each.name for each in definition.input_arg]
    count = sum(each.type == tf.resource for each in definition.input_arg)
    settings = {key: 0.1 + position / 20 for position, key in enumerate(names)}
    settings |= {"lr_power": -0.5, "global_step": tf.constant(3, tf.int64), "l1": 0.05}
    slots = [tf.Variable(tf.fill([4, 3], 0.5 + 4.0 * n)) for n in range(count - 1)]

    def update(v, x, i):
        grad = x[:2] if "Sparse" in name else x
        given = settings | {"grad": grad, "delta": grad, "indices": i}
        given |= {key: each.handle for key, each in zip(names, [v, *slots], strict=False)}
        getattr(tf.raw_ops, name)(**{key: given[key] for key in names}, **options)
        return [slot.read_value() for slot in slots]

    update.slots = slots
    STEPS["_".join([name, *options])] = update


for formula in FORMULAS:
    for name in (f"ResourceApply{formula}", f"ResourceSparseApply{formula}"):
        if definition := op_def_registry.get(name):
            optimizer(name, {})
            for flag in definition.attr:
                if flag.type == "bool" and flag.name != "use_locking" and "Sparse" not in name:
                    optimizer(name, {flag.name: not flag.default_value.b})


def module_of(function):
    module = tf.Module()
    module.v = tf.Variable(normal(4, 3, seed=9))

    def run(x, i):
        return function(module.v, x, i), module.v.read_value()

    module.run = traced(spec(4, 3), spec(2, dtype=tf.int32))(run)
    module.slots = list(getattr(function, "slots", ()))
    return module


class Draws(tf.Module):
    def __init__(self):
        self.generator = tf.random.Generator.from_state([-300, 5, 7], "philox")
        keys, values = tf.constant([7, -2, 2**40, 3], tf.int64), [0.5, 1.5, 2.5, 3.5]
        self.table = tf.lookup.StaticHashTable(
            tf.lookup.KeyValueTensorInitializer(keys, values), -1
        )
        computed = tf.lookup.KeyValueTensorInitializer(tf.range(9, 0, -2), tf.range(5))
        self.other_table = tf.lookup.StaticHashTable(computed, 0)

    @traced()
    def generate(self):
        return self.generator.normal([3]), self.generator.uniform([2], 0, 9, tf.int32)

    @traced(spec(None, None, dtype=tf.int64))
    def look_up(self, keys):
        other = self.other_table.lookup(tf.cast(keys, tf.int32))
        return self.table.lookup(keys), self.table.size(), other

    @traced()
    def unseeded(self):
        return tf.random.uniform([64]), tf.random.uniform([64]), tf.random.shuffle(tf.range(64))


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    root = Draws()
    for name, function in STEPS.items():
        setattr(root, name, module_of(function))
    folder = saved(root, tmp_path_factory.mktemp("state"))
    names = ["generate", "look_up", "unseeded", *(f"{name}.run" for name in STEPS)]
    return tf2iree.compile(folder, exported_names=names).load(), root


@pytest.mark.parametrize("name", STEPS)
def test_a_step_agrees_with_tensorflow_call_after_call(models, name):
    ours, theirs = (getattr(model, name).run for model in models)
    for seed, indices in enumerate([[3, 2], [2, 2], [0, 1], [3, 0]]):
        x, i = normal(4, 3, seed=seed), np.array(indices, np.int32)
        assert_same(ours(x, i), theirs(x, i), tolerance=1e-4)


def test_a_generator_gives_tensorflows_numbers_across_a_carry(models):
    ours, theirs = models
    for _ in range(3):
        assert_same(ours.generate(), theirs.generate())


def test_static_tables_find_their_keys(models):
    keys = np.array([[7, 8, -2], [2**40, 3, -5], [2**41, 9, 1]])
    assert_same(models[0].look_up(keys), models[1].look_up(keys))


def test_unseeded_numbers_differ_between_ops_and_between_calls(models):
    (a, b, order), (c, _, other_order) = models[0].unseeded(), models[0].unseeded()
    assert len({*a, *b, *c}) == 3 * 64
    assert sorted(order) == list(range(64))
    assert list(order) != list(other_order)
