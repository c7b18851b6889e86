#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "aoti_shim/link/anonymous_file.h"
#include "aoti_shim/link/caller_locals.h"
#include "aoti_shim/link/library_image.h"
#include "base/function_ref.h"

namespace aoti::shim {

// A library that was linked against PyTorch, loaded without it and shared with
// nobody. The system's loader maps a copy in an anonymous file, edited so that:
//
//  - PyTorch's libraries are no longer needed, nor those that the caller replaces;
//  - each import that we supply is an absolute symbol, which no library in the
//    process can override (this needs glibc 2.28);
//  - each definition is hidden, so that none, not even a GNU-unique one, is
//    shared with another library;
//  - the stack is not executable.
class PrivateLibrary {
 public:
  // Returns the address for an import, or null to leave it to ResolveTorchImport
  // and then to the system.
  using Resolver = FunctionRef<void*(std::string_view name)>;

  // Runs the library's static constructors. Throws kUnsupported if the system
  // cannot link it. `replaced` names the needed libraries that `resolve` stands in for.
  PrivateLibrary(std::shared_ptr<const LibraryImage> image, Resolver resolve,
                 std::span<const std::string> replaced = {});
  PrivateLibrary(const PrivateLibrary&) = delete;
  PrivateLibrary& operator=(const PrivateLibrary&) = delete;
  ~PrivateLibrary();

  // The address of a definition, as a T*, or null if there is none.
  template <typename T = void>
  T* Find(std::string_view name) const {
    return reinterpret_cast<T*>(AddressOf(name));
  }

  // For a library that one thread at a time calls, to put in scope around each call.
  const CallerLocals& caller_locals() const { return caller_locals_; }

  // What the loader added to the addresses in its symbol table.
  uintptr_t base() const { return base_; }

  // Whether `address` is in one of its segments. Safe to call in a signal handler.
  bool Holds(uintptr_t address) const noexcept;

 private:
  uintptr_t AddressOf(std::string_view name) const;

  std::shared_ptr<const LibraryImage> image_;
  // Stays open: a model with appended weights reopens its own path.
  AnonymousFile file_;
  CallerLocals caller_locals_;
  void* handle_ = nullptr;
  uintptr_t base_ = 0;
};

}  // namespace aoti::shim
