#include "proxy_executor/stable/registration.h"

#include <optional>
#include <string_view>
#include <utility>

#include "schemas/fail.h"

namespace aoti::proxy::stable {
namespace {

// Which kernel serves a CPU tensor: the highest, and never one of 0.
int PriorityOf(std::string_view dispatch_key) {
  if (dispatch_key == "CPU") return 4;
  if (dispatch_key == "CompositeExplicitAutogradNonFunctional") return 3;
  if (dispatch_key == "CompositeExplicitAutograd") return 2;
  return dispatch_key == "CompositeImplicitAutograd" || dispatch_key.empty() ? 1 : 0;
}

void Merge(const Registration& entry, StableOpParts& parts) {
  if (entry.kernel == nullptr) {
    if (!parts.schema.empty() && parts.schema != entry.schema) {
      Fail(ErrorCode::kInvalidArgument, "the op ", entry.name, " is defined twice: as ",
           parts.schema, " and as ", entry.schema);
    }
    parts.schema = entry.schema;
  } else if (const int priority = PriorityOf(entry.dispatch_key);
             priority > 0 && priority >= parts.priority) {
    parts.kernel = entry.kernel;
    parts.priority = priority;
  }
}

Op Assemble(const std::string& name, const StableOpParts& parts) {
  if (parts.kernel == nullptr) {
    Fail(ErrorCode::kUnsupported, "its library registers no CPU or composite kernel for it");
  }
  if (parts.schema.empty()) {
    Fail(ErrorCode::kUnsupported,
         "its library registers a kernel but no schema; pass the library that defines it with "
         "--ops, or, if Python defines it, add m.def(...) in a STABLE_TORCH_LIBRARY block");
  }
  return MakeKernelOp(name, parts.schema, parts.kernel);
}

}  // namespace

void AddRegistrations(const Registrations& registrations, OpRegistry& ops) {
  if (!registrations.errors.empty()) {
    Fail(ErrorCode::kInvalidArgument, Join(registrations.errors, "; "));
  }
  for (const Registration& entry : registrations.entries) {
    StableOpParts& parts = ops.StableParts(entry.name);
    Merge(entry, parts);
    // An op that cannot be used matters only to a model that calls it.
    std::optional<Op> op;
    try {
      op = Assemble(entry.name, parts);
    } catch (const Error& error) {
      parts.problem = error.what();
      continue;
    }
    parts.problem.clear();
    const Op* earlier = ops.Find(entry.name);
    if (earlier != nullptr && KernelOf(*earlier) != nullptr) ops.Remove(entry.name);
    ops.Add(std::move(*op));
  }
}

}  // namespace aoti::proxy::stable
