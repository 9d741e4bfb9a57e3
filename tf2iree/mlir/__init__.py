"""Thin helpers over MLIR's Python bindings, shared by the reader, the passes and the kernels."""
