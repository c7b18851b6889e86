#include "proxy_executor/stable/registration.h"

#include <optional>
#include <string_view>
#include <utility>

#include "base/fail.h"

namespace aoti::proxy::stable {
namespace {

// Which kernel serves the device whose own key is `device_key`: the highest, and never one of 0.
int PriorityOf(std::string_view dispatch_key, std::string_view device_key) {
  if (dispatch_key == device_key) return 4;
  if (dispatch_key == "CompositeExplicitAutogradNonFunctional") return 3;
  if (dispatch_key == "CompositeExplicitAutograd") return 2;
  return dispatch_key == "CompositeImplicitAutograd" || dispatch_key.empty() ? 1 : 0;
}

// These two return whether they changed anything.
bool Offer(const Registration& entry, std::string_view device_key, StableOpParts::Choice& choice) {
  const int priority = PriorityOf(entry.dispatch_key, device_key);
  if (priority == 0 || priority < choice.priority) return false;
  choice = {entry.kernel, priority};
  return true;
}

bool Merge(const Registration& entry, StableOpParts& parts) {
  if (!entry.absent_library.empty()) {
    parts.absent_library = entry.absent_library;
    return false;
  }
  if (entry.kernel != nullptr) {
    const bool serves_cpu = Offer(entry, "CPU", parts.cpu);
    return Offer(entry, "CUDA", parts.cuda) || serves_cpu;
  }
  if (!parts.schema.empty() && parts.schema != entry.schema) {
    Fail(ErrorCode::kInvalidArgument, "the op ", entry.name, " is defined twice: as ", parts.schema,
         " and as ", entry.schema);
  }
  return std::exchange(parts.schema, entry.schema).empty();
}

Op Assemble(const std::string& name, const StableOpParts& parts) {
  if (parts.cpu.kernel == nullptr && parts.cuda.kernel == nullptr) {
    Fail(ErrorCode::kUnsupported, "its library registers no CPU, CUDA or composite kernel for it");
  }
  if (parts.schema.empty()) {
    Fail(ErrorCode::kUnsupported,
         "its library registers a kernel but no schema; pass the library that defines it with "
         "--ops, or, if Python defines it, add m.def(...) in a STABLE_TORCH_LIBRARY block");
  }
  return MakeKernelOp(name, parts.schema, parts.cpu.kernel, parts.cuda.kernel);
}

}  // namespace

void AddRegistrations(const Registrations& registrations, OpRegistry& ops) {
  if (!registrations.errors.empty()) {
    Fail(ErrorCode::kInvalidArgument, Join(registrations.errors, "; "));
  }
  for (const Registration& entry : registrations.entries) {
    StableOpParts& parts = ops.StableParts(entry.name);
    const bool changed = Merge(entry, parts);
    // An op that cannot be used matters only to a model that calls it.
    std::optional<Op> op;
    try {
      op = Assemble(entry.name, parts);
    } catch (const Error& error) {
      parts.problem = error.what();
      continue;
    }
    if (!changed) continue;
    parts.problem.clear();
    const Op* earlier = ops.Find(entry.name);
    if (earlier != nullptr && earlier->function == op->function) ops.Remove(entry.name);
    ops.Add(std::move(*op));
  }
}

}  // namespace aoti::proxy::stable
