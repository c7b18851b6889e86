#include "aoti_shim/link/thread_destructors.h"

#include <algorithm>
#include <iterator>
#include <mutex>
#include <new>
#include <thread>
#include <vector>

#include "aoti_shim/link/caller_locals.h"
#include "base/function_ref.h"

namespace aoti::shim {
namespace {

struct Entry {
  void (*destructor)(void*);
  void* object;
  uintptr_t library;
  std::thread::id thread;  // None for one of a library's CallerLocals.
};

struct Registry {
  // Held while destructors run, so that their thread cannot end and free the
  // objects. Recursive, as a destructor may use another thread_local.
  std::recursive_mutex mutex;
  std::vector<Entry> entries;
};

// Never destroyed: models may be closed by other static destructors.
Registry& TheRegistry() {
  static auto* const registry = new Registry;
  return *registry;
}

void RunNewestFirst(FunctionRef<bool(const Entry&)> selected) {
  Registry& registry = TheRegistry();
  const std::scoped_lock lock(registry.mutex);
  while (true) {
    const auto found = std::find_if(registry.entries.rbegin(), registry.entries.rend(), selected);
    if (found == registry.entries.rend()) return;
    const Entry entry = *found;
    registry.entries.erase(std::next(found).base());
    entry.destructor(entry.object);
  }
}

struct ThreadEnd {
  ~ThreadEnd() {
    RunNewestFirst([](const Entry& entry) { return entry.thread == std::this_thread::get_id(); });
  }
};

}  // namespace

int RegisterThreadDestructor(void (*destructor)(void*), void* object, void* library) noexcept {
  try {
    Registry& registry = TheRegistry();
    std::thread::id thread;
    if (!CallerLocals::IsInScope(object)) {
      [[maybe_unused]] thread_local const ThreadEnd thread_end;
      thread = std::this_thread::get_id();
    }
    const std::scoped_lock lock(registry.mutex);
    registry.entries.push_back({destructor, object, reinterpret_cast<uintptr_t>(library), thread});
    return 0;
  } catch (const std::exception&) {
    return -1;
  }
}

void RunThreadDestructors(uintptr_t begin, uintptr_t end) noexcept {
  RunNewestFirst([&](const Entry& entry) { return entry.library >= begin && entry.library < end; });
}

}  // namespace aoti::shim
