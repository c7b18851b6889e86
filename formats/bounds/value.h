// What an expression of generated code stands for.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "formats/bounds/syntax.h"
#include "formats/bounds/terms.h"
#include "formats/bounds/trace.h"

namespace aoti::formats::bounds {

// Anything that the sizes do not decide, such as an element of a tensor.
struct Data {
  struct Limit {
    uint32_t identity;
    Term end;
  };

  uint32_t identity = 0;  // Shared with its copies and casts. 0 is no identity.
  // What follows if it is true.
  std::optional<Term> implies;
  std::optional<Limit> limits;  // That other data is less than `end`.
};

struct Handle {
  TensorId tensor;
};

struct Pointer {
  TensorId tensor;
  std::optional<Term> offset;  // Empty if data decides it.
  std::string_view element_type;
};

// The sizes or strides of an input whose rank is unknown.
struct InputDims {
  size_t input;
  Given::Kind kind;
};

struct Lambda {
  const Syntax* body;
};

struct Value;
using List = std::shared_ptr<const std::vector<Value>>;
// A variable that is filled through its address, or an array, which holds a vector.
using Cell = std::shared_ptr<Value>;

// A Term that varies with the lane is a vector.
struct Value : std::variant<Data, Term, Handle, Pointer, InputDims, Lambda, List, Cell> {
  using variant::variant;

  // Null if it is something else. Looks inside a cell.
  template <typename T>
  const T* As() const {
    if (const T* held = std::get_if<T>(this)) return held;
    const Cell* cell = std::get_if<Cell>(this);
    return cell != nullptr ? std::get_if<T>(cell->get()) : nullptr;
  }
};

}  // namespace aoti::formats::bounds
