"""Loads and calls artifacts. Nothing here imports TensorFlow or the compiler."""
