// Runs the threads of one block, as coroutines if they wait for each other.
#pragma once
#include <ucontext.h>

#include <vector>

#include "thread.h"

namespace block {

constexpr int kMostThreads = 1024, kWarp = 32;
constexpr size_t kStackBytes = 1 << 18;
enum State { kRunning, kAtBarrier, kAtExchange, kEnded };

struct Coroutine {
  ucontext_t context;
  State state;
  uint64_t offer;
  char stack[kStackBytes];
};

inline Coroutine coroutines[kMostThreads];
inline ucontext_t scheduler;
inline int current;
inline struct {
  KernelCode code;
  const Thread *threads;
  void **parameters;
} job;

inline void pause(State state) {
  coroutines[current].state = state;
  swapcontext(&coroutines[current].context, &scheduler);
}

inline void wait_for_block() { pause(kAtBarrier); }

inline uint64_t exchange(uint64_t value, int lane) {
  coroutines[current].offer = value;
  pause(kAtExchange);
  value = coroutines[current / kWarp * kWarp + lane].offer;
  pause(kAtExchange);  // No lane offers anew until all have read.
  return value;
}

inline void enter() {
  job.code(job.threads[current], job.parameters);
  coroutines[current].state = kEnded;
}

inline bool wake(int count, State state) {
  bool any = false;
  for (int n = 0; n < count; n++) {
    if (coroutines[n].state == state) coroutines[n].state = kRunning, any = true;
  }
  return any;
}

// The last thread goes first, so that a kernel which relies on their order goes wrong.
inline void run(KernelCode code, bool waits, const std::vector<Thread> &threads, void **parameters) {
  int count = threads.size();
  if (!waits) {
    for (current = count - 1; current >= 0; current--) code(threads[current], parameters);
    return;
  }
  job = {code, threads.data(), parameters};
  for (int n = 0; n < count; n++) {
    Coroutine &each = coroutines[n];
    getcontext(&each.context);
    each.context.uc_stack = {each.stack, 0, kStackBytes};
    each.context.uc_link = &scheduler;
    makecontext(&each.context, enter, 0);
    each.state = kRunning;
  }
  do {
    for (current = count - 1; current >= 0; current--) {
      if (coroutines[current].state == kRunning) swapcontext(&scheduler, &coroutines[current].context);
    }
  } while (wake(count, kAtExchange) || wake(count, kAtBarrier));
}

}  // namespace block
