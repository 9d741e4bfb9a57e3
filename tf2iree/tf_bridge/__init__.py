"""What needs TensorFlow to run: live objects, Keras files, XLA and the oracle."""
