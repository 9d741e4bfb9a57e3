"""Seeded random graphs, compared with TensorFlow. For many: `python -m tests.random_graphs`."""
