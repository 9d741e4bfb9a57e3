// What the simulated GPUs have done. `counts.py` reads it, and has the same fields.
#pragma once
#include <stdint.h>

struct Counts {
  uint64_t launches, allocations, waits;
  uint64_t multiply_adds_of_products, bytes_loaded_by_products;
  uint64_t most_accesses_of_a_thread;  // By any one instruction, in one launch.
  // Set by the reader. With work that takes this long, a host that submits no more is waiting.
  uint64_t latency_in_microseconds;
};
