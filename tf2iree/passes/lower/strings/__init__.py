"""Tensors of strings, and the algorithms that their rules share."""
