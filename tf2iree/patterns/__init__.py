"""Reading lowered IR: what the optimising passes and the kernels match on."""
