// Parses the small part of C++ in which PyTorch writes its wrappers and kernels.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace aoti::formats::bounds {

// A node of the tree. Its text is a view of the source.
struct Syntax {
  // Each comment gives `text`, and then the children.
  enum class Kind : uint8_t {
    kNumber,       // "16L".
    kString,       // With its quotes.
    kName,         // "at::vec::Vectorized<float>::loadu".
    kUnary,        // The operator; the operand.
    kBinary,       // The operator, which may assign; both operands.
    kChoice,       // The three operands of ?:.
    kCall,         // What is called, then the arguments.
    kMember,       // Its name; the object.
    kElement,      // The array and the index.
    kCast,         // The type; the operand.
    kList,         // The items between braces.
    kLambda,       // Its body.
    kDeclaration,  // The name; a kName for its type, then any initial value.
    kBlock,        // Its statements.
    kIf,           // The condition, and one or two branches.
    kFor,          // The three parts of the head, and the body.
    kReturn,       // Any value.
    kUnread,       // A statement that is outside the subset.
  };

  const Syntax& operator[](size_t index) const { return children[index]; }
  size_t size() const { return children.size(); }

  Kind kind = Kind::kUnread;
  std::string_view text;
  std::vector<Syntax> children;
};

struct Function {
  std::vector<Syntax> parameters;  // Declarations.
  Syntax body;
};

// Each takes time linear in what it reads, and is empty if that is malformed or nested too deep.

// `text` starts at the bracket before the parameters, and may go on after the body.
std::optional<Function> ParseFunction(std::string_view text);

// `text` starts at a brace.
std::optional<Syntax> ParseBlock(std::string_view text);

// All of `text`.
std::optional<Syntax> ParseExpression(std::string_view text);

// The last part of a name, without template arguments: "loadu".
std::string_view BareName(std::string_view name);

// The first word among a name's template arguments: "float". Empty if it has none.
std::string_view FirstTemplateArgument(std::string_view name);

}  // namespace aoti::formats::bounds
