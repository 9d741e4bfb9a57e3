"""A check of the GPU targets in two halves: `bundle` on any machine, and `check` on the GPU's."""
