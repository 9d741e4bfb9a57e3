"""Long comparisons with TensorFlow, which CI does not run."""
