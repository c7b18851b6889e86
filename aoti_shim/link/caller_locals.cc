#include "aoti_shim/link/caller_locals.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <utility>

extern "C" void* __tls_get_addr(void* index);

namespace aoti::shim {
namespace {

// This model spares the very call that the class stands in for.
[[gnu::tls_model("initial-exec")]] thread_local const CallerLocals* current_locals = nullptr;

}  // namespace

// The argument of __tls_get_addr, as the ELF ABI defines it.
struct CallerLocals::Index {
  size_t module;
  size_t offset;
};

CallerLocals::Scope::Scope(const CallerLocals& locals) noexcept
    : previous_(std::exchange(current_locals, &locals)) {}

CallerLocals::Scope::~Scope() { current_locals = previous_; }

CallerLocals::CallerLocals(const Elf64_Phdr* segment) {
  if (segment == nullptr) return;
  segment_ = *segment;
  const size_t alignment = std::max<size_t>(segment_.p_align, 1);
  memory_ = std::make_unique<std::byte[]>(segment_.p_memsz + alignment);
  variables_ =
      memory_.get() + (segment_.p_vaddr - reinterpret_cast<uintptr_t>(memory_.get())) % alignment;
}

void CallerLocals::Attach(void* handle, uintptr_t base) noexcept {
  if (variables_ == nullptr || dlinfo(handle, RTLD_DI_TLS_MODID, &module_) != 0) return;
  std::memcpy(variables_, reinterpret_cast<const void*>(base + segment_.p_vaddr),
              std::min(segment_.p_filesz, segment_.p_memsz));
}

void* CallerLocals::Hook() { return reinterpret_cast<void*>(&Locate); }

bool CallerLocals::IsInScope(const void* object) noexcept {
  const CallerLocals* const locals = current_locals;
  return locals != nullptr &&
         reinterpret_cast<uintptr_t>(object) - reinterpret_cast<uintptr_t>(locals->variables_) <
             locals->segment_.p_memsz;
}

void* CallerLocals::Locate(Index* index) noexcept {
  const CallerLocals* const locals = current_locals;
  if (locals == nullptr || locals->module_ != index->module) return __tls_get_addr(index);
  return locals->variables_ + index->offset;
}

}  // namespace aoti::shim
