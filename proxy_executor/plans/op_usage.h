// Compares the ops that a model calls with those that are supplied.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "proxy_executor/registry/op_registry.h"
#include "schemas/op_calls.h"
#include "schemas/op_schema.h"

namespace aoti::proxy {

enum class OpStatus : uint8_t {
  kOk,
  kMissing,
  kMismatched,
  kUnsupported,  // No op could take its arguments.
};

// All of a model's calls of one op.
struct OpUsage {
  // Named after the op, with types that fit every call. The model does not
  // record mutation, nor the type of an argument that is always None.
  schemas::OpSchema schema;
  size_t calls = 0;
  OpStatus status = OpStatus::kOk;
  std::string reason;  // For kMismatched and kUnsupported.
};

// In order of first use. Calls no op.
std::vector<OpUsage> CheckOps(const schemas::fb::OpCalls& calls, const OpRegistry& ops);

// The same for ops that are known by their schemas alone. The lookup gives null for a missing one.
using SchemaLookup = std::function<const schemas::OpSchema*(std::string_view name)>;
std::vector<OpUsage> CheckOps(const schemas::fb::OpCalls& calls, const SchemaLookup& find_schema);

}  // namespace aoti::proxy
