#include "proxy_executor/plans/op_stub.h"

#include <algorithm>
#include <cctype>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "base/fail.h"

namespace aoti::proxy {
namespace {

using schemas::BaseType;
using schemas::OpSchema;
using schemas::OpType;

// C++ keywords and common macros that Python allows as a parameter's name, each between spaces.
constexpr std::string_view kReservedNames =
    " alignas alignof asm auto bitand bitor bool case catch char compl concept const constexpr"
    " context decltype default delete do double enum errno explicit export extern false float "
    "friend goto"
    " inline int linux long mutable namespace new noexcept nullptr operator private protected "
    "public"
    " register requires short signed sizeof static stderr stdin stdout struct switch template this "
    "throw true"
    " typedef typeid typename union unix unsigned using virtual void volatile xor ";

bool IsAlphanumeric(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0; }

// Names come from the model, so nothing but these characters reaches the source.
std::string Sanitized(std::string_view name, std::string_view allowed = "") {
  std::string text(name);
  std::ranges::replace_if(
      text,
      [&](char letter) {
        return !IsAlphanumeric(letter) && allowed.find(letter) == std::string_view::npos;
      },
      '_');
  return text;
}

std::string ParameterName(std::string_view name) {
  std::string text = Sanitized(name);
  if (text.empty() || std::isdigit(static_cast<unsigned char>(text[0])) != 0) text.insert(0, "arg");
  return kReservedNames.find(Concat(' ', text, ' ')) != std::string_view::npos ? text + '_' : text;
}

// "demo::soft_nms.fast" becomes "SoftNmsFast".
std::string FunctionName(std::string_view op_name) {
  std::string name;
  bool starts_word = true;
  for (const char letter : op_name.substr(op_name.rfind(':') + 1)) {
    if (IsAlphanumeric(letter))
      name += starts_word ? static_cast<char>(std::toupper(letter)) : letter;
    starts_word = !IsAlphanumeric(letter);
  }
  return name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) != 0 ? "Op" + name
                                                                                : name;
}

std::string_view ElementType(const OpType& type) {
  switch (type.base) {
    case BaseType::kInt:
      return "int64_t";
    case BaseType::kFloat:
      return "double";
    case BaseType::kBool:
      return "bool";
    case BaseType::kString:
      return "std::string_view";
    case BaseType::kScalar:
      return "aoti::Scalar";
    case BaseType::kDType:
      return "aoti::DType";
    case BaseType::kLayout:
      return "aoti::Layout";
    case BaseType::kMemoryFormat:
      return "aoti::MemoryFormat";
    case BaseType::kDevice:
      return "aoti::Device";
    case BaseType::kTensor:
    case BaseType::kGenerator:
      break;
  }
  return type.is_mutable ? "aoti::MutableTensorView" : "aoti::TensorView";
}

std::string WrapIf(bool condition, std::string_view wrapper, const std::string& type) {
  return condition ? Concat(wrapper, '<', type, '>') : type;
}

std::string ParameterType(const OpType& type) {
  const bool packed = type.base == BaseType::kInt || type.base == BaseType::kFloat;
  const std::string element =
      WrapIf(type.optional_elements, "std::optional", std::string(ElementType(type)));
  return WrapIf(type.optional, "std::optional",
                WrapIf(type.is_list, packed ? "aoti::Span" : "aoti::List", element));
}

std::string ReturnType(const std::vector<OpType>& results) {
  std::vector<std::string> types;
  for (const OpType& type : results) {
    const std::string element = type.base == BaseType::kTensor ? "aoti::Tensor" : "int64_t";
    types.push_back(
        WrapIf(type.optional, "std::optional", WrapIf(type.is_list, "std::vector", element)));
  }
  return types.empty() ? "void" : WrapIf(types.size() > 1, "std::tuple", Join(types));
}

// An op that returns nothing must write to an argument, most likely its first tensor.
std::vector<std::string> Parameters(const OpSchema& schema, std::string_view attribute) {
  std::vector<std::string> parameters = {Concat(attribute, "aoti::Context& context")};
  bool needs_effect = schema.results.empty();
  for (const schemas::OpParameter& parameter : schema.parameters) {
    OpType type = parameter.type;
    if (type.base == BaseType::kTensor) type.is_mutable |= std::exchange(needs_effect, false);
    parameters.push_back(
        Concat(attribute, ParameterType(type), ' ', ParameterName(parameter.name)));
  }
  return parameters;
}

}  // namespace

std::string CppSignature(const OpSchema& schema) {
  return Concat(ReturnType(schema.results), ' ', FunctionName(schema.name), '(',
                Join(Parameters(schema, "")), ')');
}

std::string PluginSkeleton(std::span<const OpSchema> schemas) {
  std::string functions;
  std::string definitions;
  std::set<std::string> taken;
  for (const OpSchema& schema : schemas) {
    std::string function = FunctionName(schema.name);
    while (!taken.insert(function).second) function += '_';
    const std::string name = Sanitized(schema.name, ":.");
    functions += Concat("\n// ", name, '\n', ReturnType(schema.results), ' ', function, "(\n    ",
                        Join(Parameters(schema, "[[maybe_unused]] "), ",\n    "),
                        ") {\n  throw std::runtime_error(\"", name, " is not implemented\");\n}\n");
    definitions += Concat("  ops.Def<", function, ">(\"", name, "\");\n");
  }
  return Concat(
      "// Build: g++ -std=c++17 -O2 -shared -fPIC -I PREFIX/include THIS_FILE -o libmy_ops.so\n"
      "//\n"
      "// The types are inferred from the model's calls, which do not say everything. Take an\n"
      "// aoti::MutableTensorView for each tensor that an op writes to, and check the type of an\n"
      "// optional argument that the model never gives.\n\n"
      "#include <aoti/op.h>\n\n"
      "#include <cstdint>\n#include <optional>\n#include <stdexcept>\n#include <string_view>\n"
      "#include <tuple>\n#include <vector>\n\n"
      "namespace {\n",
      functions, "\n}  // namespace\n\nAOTI_PLUGIN(my_ops, ops) {\n",
      definitions.empty() ? "  static_cast<void>(ops);  // The model lacks no op.\n" : definitions,
      "}\n");
}

}  // namespace aoti::proxy
