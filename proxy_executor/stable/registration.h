// What a stable-ABI library registers while it is being loaded.
#pragma once

#include <string>
#include <vector>

#include "base/function_ref.h"
#include "proxy_executor/registry/op_registry.h"
#include "proxy_executor/stable/kernel.h"

namespace aoti::proxy::stable {

// A schema, or else a kernel.
struct Registration {
  std::string name;  // "demo::scale.overload"
  std::string schema;
  Kernel kernel = nullptr;
  std::string dispatch_key;
  std::string absent_library;  // If set, the kernel needs that library, and so cannot be used.
};

struct Registrations {
  std::vector<Registration> entries;
  // A failure in a static constructor would end the process, so mistakes wait here.
  std::vector<std::string> errors;
};

// What is registered on this thread during `load`.
Registrations RecordRegistrations(FunctionRef<void()> load);

// Adds each op that now has both a schema and a kernel, counting what `ops` had from
// other libraries. For the rest, OpRegistry::WhyMissing says what is wrong.
void AddRegistrations(const Registrations& registrations, OpRegistry& ops);

}  // namespace aoti::proxy::stable
