// Opens the shim's functions and the built-in ops to Python's ctypes. See runtime.py.

#include <aoti/c/plugin.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/adapter/symbol_table.h"
#include "aoti_shim/core/pending_error.h"
#include "aoti_shim/cpu/random/generator.h"
#include "base/fail.h"
#include "proxy_executor/plans/op_usage.h"
#include "proxy_executor/registry/op_call.h"
#include "proxy_executor/registry/op_registry.h"
#include "schemas/op_calls.h"

namespace aoti::proxy {
namespace {

// Receives each result in turn: an AotiValueKind, and an integer, a length or a new handle.
using ResultSink = void (*)(int32_t kind, int64_t value);

class BridgeCall final : public OpCall {
 public:
  BridgeCall(const Op& op, const OpEnvironment& environment, ResultSink sink)
      : OpCall(op, environment), sink_(sink) {}

  // Copies `values`, in which a tensor is a handle, and lends those tensors.
  std::span<const AotiValue> Lend(std::span<const AotiValue> values) {
    std::vector<AotiValue>& lent = lists_.emplace_back(values.begin(), values.end());
    for (AotiValue& value : lent) {
      if (value.kind == AOTI_VALUE_TENSOR) {
        value = LendTensor(shim::Unwrap(reinterpret_cast<AtenTensorHandle>(value.as.tensor)),
                           /*writable=*/true, descriptions_.emplace_back());
      } else if (value.kind == AOTI_VALUE_LIST) {
        value.as.items = Lend({value.as.items, value.size}).data();
      }
    }
    return lent;
  }

 private:
  void OnNone(size_t /*result*/) override { sink_(AOTI_VALUE_NONE, 0); }
  void OnInt(size_t /*result*/, int64_t value) override { sink_(AOTI_VALUE_INT, value); }
  void OnList(size_t /*result*/, size_t length) override {
    sink_(AOTI_VALUE_LIST, static_cast<int64_t>(length));
  }
  void OnTensor(size_t /*result*/, size_t /*element*/, shim::Tensor tensor) override {
    sink_(AOTI_VALUE_TENSOR, reinterpret_cast<intptr_t>(shim::NewHandle(std::move(tensor))));
  }

  ResultSink sink_;
  std::deque<std::vector<AotiValue>> lists_;
  std::deque<DLManagedTensorVersioned> descriptions_;
};

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

// The names of the shim's functions and of the CPU's built-in ops, one a line.
const char* bridge_names() {
  static const std::string kNames = [] {
    std::string names;
    for (const shim::ShimSymbol& symbol : shim::ShimSymbols()) names += Concat(symbol.name, "\n");
    for (const auto& [name, op] : BuiltinOps().ops()) {
      if ((op->devices & AOTI_OP_ON_CPU) != 0) names += Concat(name, "\n");
    }
    return names;
  }();
  return kNames.c_str();
}

// The schemas that the shim's functions declare, one a line.
const char* bridge_schemas() {
  static const std::string kSchemas = [] {
    std::string schemas;
    for (const shim::ShimSymbol& symbol : shim::ShimSymbols()) {
      if (symbol.schema != nullptr) schemas += Concat(symbol.schema, "\n");
    }
    return schemas;
  }();
  return kSchemas.c_str();
}

// What would keep the calls of a node file from loading, one a line. It lasts until the next call.
const char* bridge_check_nodes(const char* node_file) {
  static std::string problems;
  problems.clear();
  try {
    const std::vector<uint8_t> calls = schemas::TranslateNodeFile(node_file);
    for (const OpUsage& usage : CheckOps(schemas::VerifyOpCalls(calls), BuiltinOps())) {
      if (usage.status == OpStatus::kOk) continue;
      problems += Concat(usage.schema.name, usage.reason.empty() ? "" : ": ", usage.reason, "\n");
    }
  } catch (const Error& error) {
    problems = error.what();
  }
  return problems.c_str();
}

void* bridge_find(const char* name) { return shim::FindShimSymbol(name); }

bool bridge_needs_numerics(const char* name) {
  const Op* op = BuiltinOps().Find(name);
  return op != nullptr ? op->needs_numerics : shim::HasTrait(name, shim::kNeedsNumerics);
}

void bridge_seed(uint64_t seed) { shim::cpu::Generator::Current().Seed(seed); }

// Takes the pending error. The message lasts until the next call.
const char* bridge_take_error(bool* unsupported) {
  static std::string message;
  const std::optional<Error> error = shim::TakePendingError();
  *unsupported = error && error->code() == ErrorCode::kUnsupported;
  message = error ? error->what() : "";
  return message.c_str();
}

AOTITorchError bridge_call_op(const char* name, const AotiValue* arguments, size_t count,
                              ResultSink sink) {
  return shim::Guard(name, [&] {
    const OpEnvironment environment{&BuiltinOps()};
    BridgeCall call(*BuiltinOps().ops().at(name), environment, sink);
    call.Run(call.Lend({arguments, count}));
  });
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace aoti::proxy
