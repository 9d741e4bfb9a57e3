"""The pass registry, the pass manager, and one file for each built-in pass."""
