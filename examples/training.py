"""Compiles a training step, and trains with it. Once compiled, it needs no TensorFlow."""

import numpy as np
import tensorflow as tf

import tf2iree


class Regression(tf.Module):
    def __init__(self):
        self.weights = tf.Variable(tf.zeros([3, 1]))

    @tf.function(input_signature=[tf.TensorSpec([None, 3])])
    def predict(self, x):
        return x @ self.weights

    @tf.function(input_signature=[tf.TensorSpec([None, 3]), tf.TensorSpec([None, 1])])
    def train(self, x, y):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(self.predict(x) - y))
        self.weights.assign_sub(0.1 * tape.gradient(loss, self.weights))
        return loss


model = tf2iree.compile(Regression()).load()

random = np.random.default_rng(0)
for step in range(101):
    x = random.normal(size=(32, 3))
    loss = model.train(x, x @ [[1.0], [-2.0], [0.5]])
    if step % 25 == 0:
        print(f"step {step:3}: loss {loss:.5f}")
print("weights:", model.variables["weights"].numpy().ravel().round(3))
