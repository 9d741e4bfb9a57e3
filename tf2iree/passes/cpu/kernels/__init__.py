"""Generated vector kernels for the CPU. `docs/performance.md` describes them."""
