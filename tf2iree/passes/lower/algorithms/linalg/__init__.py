"""Factorisations of batches of matrices, each `[batch, rows, columns]`."""
