// The allocations that are alive, and whose they are.
#pragma once
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <map>

constexpr int kAnyGpu = -1;  // The owner of pinned and managed memory.

class Memory {
 public:
  struct Allocation {
    size_t size;
    int gpu;
    bool is_ours;  // Registered memory is the caller's to free.
  };

  uint64_t allocate(size_t size, int gpu) {
    void *data = aligned_alloc(kAlignment, (size / kAlignment + 2) * kAlignment);
    if (data) live_[(uint64_t)memset(data, 0xAB, size)] = {size, gpu, true};
    return (uint64_t)data;
  }

  bool adopt(uint64_t address, size_t size) {
    if (find(address, 1) || find(address + size - 1, 1)) return false;
    live_[address] = {size, kAnyGpu, false};
    return true;
  }

  bool release(uint64_t address) {
    auto found = live_.find(address);
    if (found == live_.end()) return address == 0;
    if (found->second.is_ours) free((void *)address);
    live_.erase(found);
    return true;
  }

  // The allocation that has the whole range, if any.
  const Allocation *find(uint64_t address, size_t size) const {
    auto next = live_.upper_bound(address);
    if (next == live_.begin()) return nullptr;
    auto &[start, allocation] = *--next;
    return address + size <= start + allocation.size ? &allocation : nullptr;
  }

 private:
  static constexpr size_t kAlignment = 512;
  std::map<uint64_t, Allocation> live_;
};
