"""A pass for each fault of IREE. The tests' folder `iree_faults/` shows the faults."""
