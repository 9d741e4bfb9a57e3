// The part of CUDA's driver API that IREE calls. All work is done at once, under one lock.
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <mutex>
#include <string>

#include "block.h"
#include "counts.h"
#include "memory.h"

Counts simulator_counts;

namespace {

enum Status {
  kOk = 0,
  kInvalidValue = 1,
  kOutOfMemory = 2,
  kInvalidContext = 201,
  kInvalidPtx = 218,
  kInvalidHandle = 400,
  kIllegalAddress = 700,
  kAlreadyRegistered = 712,
  kNotSupported = 801,
};

// A context, stream or pool is only the number of its GPU, plus 1.
using Handle = intptr_t;
using Lock = std::lock_guard<std::recursive_mutex>;

struct Module {
  void *library;
  Handle context;
};

struct Kernel {
  KernelCode code;
  bool waits;
  Handle context;
  std::string name;
};

std::recursive_mutex &mutex = *new std::recursive_mutex;  // Both outlive the callers' destructors.
Memory &memory = *new Memory;
thread_local Handle current_context;
const Kernel *running;
bool has_faulted;
uint64_t bytes_loaded, multiply_adds;  // By the running kernel.
std::atomic<uint64_t> commands;  // Launches and copies so far.
std::map<Handle, uint64_t> &commands_ahead = *new std::map<Handle, uint64_t>;

Status describe(int status, const char **text) {
  static const std::map<int, const char *> names = {
      {kInvalidValue, "CUDA_ERROR_INVALID_VALUE"},
      {kOutOfMemory, "CUDA_ERROR_OUT_OF_MEMORY"},
      {kInvalidContext, "CUDA_ERROR_INVALID_CONTEXT"},
      {kInvalidPtx, "CUDA_ERROR_INVALID_PTX"},
      {kInvalidHandle, "CUDA_ERROR_INVALID_HANDLE"},
      {kIllegalAddress, "CUDA_ERROR_ILLEGAL_ADDRESS"},
      {kAlreadyRegistered, "CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED"},
      {kNotSupported, "CUDA_ERROR_NOT_SUPPORTED"},
  };
  *text = names.count(status) ? names.at(status) : "CUDA_ERROR_UNKNOWN";
  return kOk;
}

// Those of an H100, by CUdevice_attribute. Any other feature is there.
Status attribute(int *value, int which, int) {
  static const std::map<int, int> values = {
      {1, 1024},    {2, 1024},   {3, 1024}, {4, 64},  // The threads of a block.
      {5, INT32_MAX}, {6, 65535}, {7, 65535},         // The blocks of a grid.
      {8, 49152},   {97, 232448},                     // Shared memory.
      {10, 32},     {18, 0},                          // A warp; whether it is integrated.
      {75, 9},      {76, 0},                          // The compute capability.
  };
  *value = values.count(which) ? values.at(which) : 1;
  return kOk;
}

Status in_context(Handle *handle) { return (*handle = current_context) ? kOk : kInvalidContext; }

Status allocate(uint64_t *address, size_t size, int gpu) {
  Lock lock(mutex);
  if (!current_context) return kInvalidContext;
  simulator_counts.allocations++;
  return (*address = memory.allocate(size, gpu)) ? kOk : kOutOfMemory;
}

Status release(uint64_t address) {
  Lock lock(mutex);
  return memory.release(address) ? kOk : kInvalidValue;
}

Status adopt(uint64_t address, size_t size) {
  Lock lock(mutex);
  if (!current_context) return kInvalidContext;
  return memory.adopt(address, size) ? kOk : kAlreadyRegistered;
}

bool is_allocated(uint64_t address, size_t size) {
  Lock lock(mutex);
  return !size || memory.find(address, size);
}

template <class T>
Status fill(uint64_t address, T value, size_t count) {
  if (address % sizeof(T) || !is_allocated(address, count * sizeof(T))) return kInvalidValue;
  while (count--) ((T *)address)[count] = value;
  return kOk;
}

Status upload(uint64_t target, uint64_t source, size_t size) {
  if (!is_allocated(target, size)) return kInvalidValue;
  commands++;
  memmove((void *)target, (void *)source, size);
  return kOk;
}

Status copy(uint64_t target, uint64_t source, size_t size) {
  return is_allocated(source, size) ? upload(target, source, size) : kInvalidValue;
}

Status load_module(Module **module, const char *ptx) {
  Lock lock(mutex);
  if (!current_context) return kInvalidContext;
  std::string path = getenv("SIMULATOR_FOLDER");
  path += "/" + std::to_string(getpid()) + "-" + std::to_string(std::hash<std::string>()(ptx));
  if (!std::ifstream(path + ".so")) {
    std::ofstream(path + ".ptx") << ptx;
    setenv("SIMULATOR_PTX", (path + ".ptx").c_str(), true);
    if (system(R"("$SIMULATOR_PYTHON" -I "$SIMULATOR_TRANSLATOR" "$SIMULATOR_PTX")")) return kInvalidPtx;
  }
  *module = new Module{dlopen((path + ".so").c_str(), RTLD_NOW), current_context};
  return (*module)->library ? kOk : kInvalidPtx;
}

Status find_kernel(Kernel **kernel, const Module *module, const char *name) {
  auto symbol = [&](const std::string &prefix) { return dlsym(module->library, (prefix + name).c_str()); };
  *kernel = new Kernel{(KernelCode)symbol("kernel_"), !!symbol("waits_"), module->context, name};
  return (*kernel)->code ? kOk : kInvalidValue;
}

// LLVM may widen an aligned load past the end of a tensor, which a GPU allows.
void *checked(uint64_t address, int bytes, bool is_store, uint64_t repeats) {
  simulator_counts.most_accesses_of_a_thread = std::max(simulator_counts.most_accesses_of_a_thread, repeats);
  bytes_loaded += is_store ? 0 : bytes;
  const Memory::Allocation *found = memory.find(address, is_store ? bytes : 1);
  const char *fault = nullptr;
  if (!found) fault = "out-of-bounds";
  else if (address % bytes) fault = "misaligned";
  else if (found->gpu != kAnyGpu && found->gpu != running->context - 1) fault = "cross-GPU";
  if (!fault) return (void *)address;
  if (!has_faulted) {
    const char *access = is_store ? "store" : "load";
    fprintf(stderr, "CUDA simulator: %s %s in %s\n", fault, access, running->name.c_str());
  }
  has_faulted = true;
  alignas(64) static char scratch[64];
  return scratch;
}

Sizes unravel(uint64_t number, Sizes sizes) {
  uint64_t row = number / sizes.x;
  return {unsigned(number % sizes.x), unsigned(row % sizes.y), unsigned(row / sizes.y)};
}

Status launch(const Kernel *kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned x,
              unsigned y, unsigned z, unsigned, Handle stream, void **parameters) {
  Sizes grid = {grid_x, grid_y, grid_z}, size = {x, y, z};
  uint64_t blocks = uint64_t(grid_x) * grid_y * grid_z;
  if (!blocks || grid_y > 65535 || grid_z > 65535 || x * y * z > block::kMostThreads) return kInvalidValue;
  if (kernel->context != stream) return kInvalidHandle;
  Lock lock(mutex);
  running = kernel, has_faulted = false, bytes_loaded = multiply_adds = 0;
  std::vector<Thread> threads;
  for (unsigned n = 0; n < x * y * z; n++) {
    unsigned lane = n % block::kWarp;
    threads.push_back({unravel(n, size), size, {}, grid, lane, checked, block::wait_for_block, block::exchange,
                       &multiply_adds});
  }
  while (blocks--) {
    for (Thread &each : threads) each.ctaid = unravel(blocks, grid);
    block::run(kernel->code, kernel->waits, threads, parameters);
  }
  simulator_counts.launches++, commands++;
  if (kernel->name.rfind("product", 0) == 0) {
    simulator_counts.multiply_adds_of_products += multiply_adds;
    simulator_counts.bytes_loaded_by_products += bytes_loaded;
  }
  return has_faulted ? kIllegalAddress : kOk;
}

// An event is a number of its own, with its context in the lowest byte.
Status create_event(Handle *event) {
  static std::atomic<Handle> events;
  *event = ++events << 8 | current_context;
  return current_context ? kOk : kInvalidContext;
}

Status record_event(Handle event, Handle stream) {
  Lock lock(mutex);
  commands_ahead[event] = commands;
  return (event & 0xFF) == stream ? kOk : kInvalidHandle;
}

// IREE has a thread that does this for each submission. If no command has followed, the GPU runs dry.
Status synchronize_event(Handle event) {
  if (!simulator_counts.latency_in_microseconds) return kOk;
  usleep(simulator_counts.latency_in_microseconds);
  Lock lock(mutex);
  static uint64_t counted;  // The caller's thread may wait for the same one.
  if (commands_ahead[event] == commands && counted != commands) {
    simulator_counts.waits++, counted = commands;
  }
  return kOk;
}

Status succeed() { return kOk; }
Status refuse() { return kNotSupported; }

template <class Function>
void *address_of(Function function) {
  return (void *)+function;
}

}  // namespace

extern "C" int cuGetProcAddress(const char *name, void **function, int, uint64_t) {
  static const std::map<std::string, void *> functions = {
      {"cuGetProcAddress", address_of(cuGetProcAddress)},
      {"cuGetErrorName", address_of(describe)},
      {"cuGetErrorString", address_of(describe)},
      {"cuDriverGetVersion", address_of([](int *version) { return *version = 13000, kOk; })},
      {"cuDeviceGetCount", address_of([](int *count) { return *count = 2, kOk; })},
      {"cuDeviceGet", address_of([](int *gpu, int ordinal) { return *gpu = ordinal, kOk; })},
      {"cuDeviceGetName", address_of([](char *text, int size, int gpu) {
         return snprintf(text, size, "Simulated GPU %d", gpu), kOk;
       })},
      {"cuDeviceGetUuid", address_of([](char *id, int gpu) { return memset(id, gpu + 1, 16), kOk; })},
      {"cuDeviceGetAttribute", address_of(attribute)},
      {"cuDevicePrimaryCtxRetain", address_of([](Handle *context, int gpu) { return *context = gpu + 1, kOk; })},
      {"cuCtxSetCurrent", address_of([](Handle context) { return current_context = context, kOk; })},
      {"cuStreamCreate", address_of(in_context)},
      {"cuEventCreate", address_of(create_event)},
      {"cuEventRecord", address_of(record_event)},
      {"cuEventSynchronize", address_of(synchronize_event)},
      {"cuMemAlloc", address_of([](uint64_t *address, size_t size) {
         return size ? allocate(address, size, current_context - 1) : kInvalidValue;
       })},
      {"cuMemAllocManaged", address_of([](uint64_t *address, size_t size) { return allocate(address, size, kAnyGpu); })},
      {"cuMemHostAlloc", address_of([](uint64_t *address, size_t size) { return allocate(address, size, kAnyGpu); })},
      {"cuMemPoolCreate", address_of([](Handle *pool, const int *properties) {
         return *pool = properties[3] + 1, kOk;  // That is location.id.
       })},
      {"cuMemAllocFromPoolAsync", address_of([](uint64_t *address, size_t size, Handle pool) {
         return allocate(address, size, pool - 1);
       })},
      {"cuMemHostRegister", address_of(adopt)},
      {"cuMemHostGetDevicePointer", address_of([](uint64_t *address, uint64_t host) {
         return *address = host, current_context ? kOk : kInvalidContext;
       })},
      {"cuMemFree", address_of(release)},
      {"cuMemFreeAsync", address_of(release)},
      {"cuMemFreeHost", address_of(release)},
      {"cuMemHostUnregister", address_of(release)},
      {"cuMemsetD8Async", address_of(fill<uint8_t>)},
      {"cuMemsetD16Async", address_of(fill<uint16_t>)},
      {"cuMemsetD32Async", address_of(fill<uint32_t>)},
      {"cuMemcpyAsync", address_of(copy)},
      {"cuMemcpyHtoDAsync", address_of(upload)},
      {"cuModuleLoadDataEx", address_of(load_module)},
      {"cuModuleGetFunction", address_of(find_kernel)},
      {"cuLaunchKernel", address_of(launch)},
      {"cuLaunchHostFunc", address_of([](Handle, void (*call)(void *), void *data) { return call(data), kOk; })},
  };
  // With all work done at once, the rest has nothing to do. Only graphs would lose their work.
  bool is_for_graphs = std::string(name).rfind("cuGraph", 0) == 0;
  *function = functions.count(name) ? functions.at(name) : address_of(is_for_graphs ? refuse : succeed);
  return kOk;
}
