#include "tests/heap/heap.h"

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <new>

namespace {

constinit std::atomic<aoti::testing::HeapWatcher::Callback> watcher{nullptr};
constinit std::atomic<int64_t> live_blocks{0};

}  // namespace

#ifndef __SANITIZE_THREAD__
// NOLINTBEGIN: these names are those of the C and C++ libraries and of the sanitizers.
extern "C" {
void* __libc_malloc(size_t);
void* __libc_calloc(size_t, size_t);
void* __libc_realloc(void*, size_t);
void* __libc_memalign(size_t, size_t);
void __libc_free(void*);

#pragma GCC visibility push(default)
[[gnu::weak]] void* __interceptor_malloc(size_t);
[[gnu::weak]] void* __interceptor_calloc(size_t, size_t);
[[gnu::weak]] void* __interceptor_realloc(void*, size_t);
[[gnu::weak]] void* __interceptor_memalign(size_t, size_t);
[[gnu::weak]] void __interceptor_free(void*);
#pragma GCC visibility pop
}

#define REAL(name) (__interceptor_##name != nullptr ? __interceptor_##name : __libc_##name)
#define ALLOCATE(name, ...) \
  (Allows(__builtin_return_address(0)) ? Counted(REAL(name)(__VA_ARGS__)) : nullptr)

namespace {

bool Allows(void* caller) {
  const auto callback = watcher.load();
  if (callback == nullptr || callback(caller)) return true;
  errno = ENOMEM;
  return false;
}

void* Counted(void* memory) {
  if (memory != nullptr) ++live_blocks;
  return memory;
}

void* OrBadAlloc(void* memory) { return memory != nullptr ? memory : throw std::bad_alloc(); }

}  // namespace

#pragma GCC visibility push(default)
extern "C" {
void* malloc(size_t size) noexcept { return ALLOCATE(malloc, size); }
void* calloc(size_t count, size_t size) noexcept { return ALLOCATE(calloc, count, size); }
void* memalign(size_t alignment, size_t size) noexcept {
  return ALLOCATE(memalign, alignment, size);
}
void* aligned_alloc(size_t alignment, size_t size) noexcept {
  return ALLOCATE(memalign, alignment, size);
}
int posix_memalign(void** memory, size_t alignment, size_t size) noexcept {
  *memory = ALLOCATE(memalign, alignment, size);
  return *memory != nullptr ? 0 : ENOMEM;
}
void* realloc(void* old, size_t size) noexcept {
  void* const memory = ALLOCATE(realloc, old, size);
  if (old != nullptr && (memory != nullptr || size == 0)) --live_blocks;
  return memory;
}
void free(void* memory) noexcept {
  if (memory != nullptr) --live_blocks;
  REAL(free)(memory);
}

// LeakSanitizer excuses the dynamic linker's blocks only if that called it directly.
const char* __lsan_default_suppressions() { return "leak:ld-linux"; }
}

// Otherwise the caller would always be the C++ library, and a sanitizer's would not come here.
using Align = std::align_val_t;
using Nothrow = const std::nothrow_t&;
#define DEFINE_OPERATORS(New, Delete)                                                           \
  void* New(size_t size) { return OrBadAlloc(ALLOCATE(malloc, size)); }                         \
  void* New(size_t size, Nothrow) noexcept { return ALLOCATE(malloc, size); }                   \
  void* New(size_t size, Align to) { return OrBadAlloc(ALLOCATE(memalign, size_t(to), size)); } \
  void Delete(void* memory) noexcept { free(memory); }                                          \
  void Delete(void* memory, size_t) noexcept { free(memory); }                                  \
  void Delete(void* memory, Align) noexcept { free(memory); }                                   \
  void Delete(void* memory, size_t, Align) noexcept { free(memory); }
DEFINE_OPERATORS(operator new, operator delete)
DEFINE_OPERATORS(operator new[], operator delete[])
#pragma GCC visibility pop
// NOLINTEND
#endif

namespace aoti::testing {

HeapWatcher::HeapWatcher(Callback callback) { watcher = callback; }

HeapWatcher::~HeapWatcher() { watcher = nullptr; }

int64_t LiveHeapBlocks() { return live_blocks; }

}  // namespace aoti::testing
