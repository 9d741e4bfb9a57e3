"""Generated vector kernels, and the buffers between them."""
