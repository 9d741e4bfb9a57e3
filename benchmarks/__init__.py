"""Scripts that measure tf2iree. `docs/benchmarks.md` says how to run them."""
