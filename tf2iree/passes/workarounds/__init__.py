"""A pass for each fault of IREE. `tests/iree_faults/` shows the faults."""
