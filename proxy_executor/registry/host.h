// The table of functions that plugins and op contexts are handed.
#pragma once

#include <aoti/c/plugin.h>
#include <aoti/error.h>

#include <cstdint>
#include <optional>

#include "proxy_executor/registry/op_registry.h"

namespace aoti::proxy {

const AotiHost& Host();

// Keeps the first failure on the host's side of the C ABI, to be thrown once the
// plugin's code has returned. Later ones are its consequences.
class FirstError {
 public:
  // Runs `body`. Returns 0, or 1 if it threw.
  template <typename Body>
  int32_t Catch(const Body& body) noexcept {
    try {
      body();
      return 0;
    } catch (...) {
      Record();
      return 1;
    }
  }

  // Throws the failure, if there was one or the plugin's `status` claims one.
  void ThrowIfFailed(int32_t status) const {
    if (failed_ || status != 0) Throw();
  }

 private:
  void Record() noexcept;
  [[noreturn]] void Throw() const;

  bool failed_ = false;
  std::optional<Error> error_;  // Empty if there was no memory for it.
};

}  // namespace aoti::proxy

struct AotiRegistry {
  aoti::proxy::OpRegistry& ops;
  aoti::proxy::FirstError error;
};
