"""Seeded random graphs, compared with TensorFlow. For many: `python -m tests.random_graphs`."""

import os

# With oneDNN, TensorFlow's convolutions give the wrong shape for an empty result.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
