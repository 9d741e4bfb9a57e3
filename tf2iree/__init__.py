"""Compiles TensorFlow SavedModels with IREE."""

from tf2iree.errors import Error

__all__ = ["Error"]
