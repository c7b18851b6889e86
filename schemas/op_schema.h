// Reads PyTorch's operator schemas: "ns::op(Tensor(a!) x, *, int[]? dims=None) -> Tensor".
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace aoti::schemas {

// SymInt, SymFloat and SymBool read as the plain types.
enum class BaseType : uint8_t {
  kTensor,
  kInt,
  kFloat,
  kBool,
  kString,
  kScalar,
  kDType,
  kLayout,
  kMemoryFormat,
  kDevice,
  kGenerator,  // Only ever None.
};

struct OpType {
  BaseType base = BaseType::kTensor;
  bool is_list = false;
  bool optional = false;           // "T?" or "T[]?".
  bool optional_elements = false;  // "T?[]".
  bool is_mutable = false;         // "Tensor(a!)".

  bool operator==(const OpType&) const = default;
};

// Appends "Tensor(a!)?" or "int[]".
void Append(std::string& out, const OpType& type);

// A default value: None, a number, a bool, a string or a list of them. A dtype,
// layout or memory format is its run-time number, and a device is a string.
struct Literal {
  std::variant<std::monostate, int64_t, double, bool, std::string, std::vector<Literal>> value;
};

struct OpParameter {
  std::string name;  // Empty where the schema gives types alone.
  OpType type;
  bool keyword_only = false;
  // Already of the parameter's type: "float x=1" holds a double, and "int[2] x=1" a list.
  std::optional<Literal> default_value;
};

struct OpSchema {
  std::string name;  // As written, and so possibly empty or without a namespace.
  std::vector<OpParameter> parameters;
  std::vector<OpType> results;

  // Whether the parameters have names.
  bool is_named() const { return !parameters.empty() && !parameters.front().name.empty(); }
};

// Appends "(Tensor x, float alpha) -> Tensor".
void Append(std::string& out, const OpSchema& schema);

// The name before the parenthesis is optional, and so are the parameters' names,
// all together. Throws kInvalidArgument, with the position, for bad syntax or a
// type that no compiled model can pass.
OpSchema ParseOpSchema(std::string_view text);

}  // namespace aoti::schemas
