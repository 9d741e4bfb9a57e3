"""Libraries that need no IREE runtime: for C, and for WebAssembly."""
