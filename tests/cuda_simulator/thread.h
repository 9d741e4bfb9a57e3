// What the driver gives a translated kernel.
#pragma once
#include <stdint.h>

struct Sizes {
  unsigned x, y, z;
};

struct Thread {
  Sizes tid, ntid, ctaid, nctaid;
  unsigned laneid;
  // Gives the memory at a global address, or scratch memory after reporting a fault.
  // `repeats` says how often this thread has run the instruction.
  void *(*global)(uint64_t address, int bytes, bool is_store, uint64_t repeats);
  void (*wait_for_block)();
  // Offers a value to the warp, and gives the one that a lane offered.
  uint64_t (*exchange)(uint64_t value, int lane);
  uint64_t *multiply_adds;
};

using KernelCode = void (*)(const Thread &, void **parameters);
