#pragma once

#include <elf.h>

#include <cstddef>
#include <cstdint>
#include <memory>

namespace aoti::shim {

// One set of a library's thread_local variables, for whichever thread has its turn to call it.
//
// glibc would allocate a set for each thread on first use, and end the process if it could not.
// Other threads in the library, such as OpenMP's workers, still get theirs from glibc.
class CallerLocals {
 public:
  // Makes `locals` this thread's for a scope. One thread at a time may do that.
  class Scope {
   public:
    explicit Scope(const CallerLocals& locals) noexcept;
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    const CallerLocals* previous_;
  };

  // `segment` is the library's PT_TLS, or null if it has none.
  explicit CallerLocals(const Elf64_Phdr* segment);

  // Gives the variables their first values, once the library is loaded as `handle` at `base`.
  void Attach(void* handle, uintptr_t base) noexcept;

  // The stand-in for __tls_get_addr.
  static void* Hook();

  // Whether `object` is one of the variables that this thread has in scope.
  static bool IsInScope(const void* object) noexcept;

 private:
  struct Index;
  static void* Locate(Index* index) noexcept;

  Elf64_Phdr segment_{};
  std::unique_ptr<std::byte[]> memory_;
  std::byte* variables_ = nullptr;
  size_t module_ = 0;
};

}  // namespace aoti::shim
