// The op calls that a model makes through the proxy executor, in the form of op_calls.fbs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "schemas/op_calls_generated.h"

namespace aoti::schemas {

inline constexpr size_t kMaxNodeFileBytes = size_t{64} << 20;
inline constexpr size_t kMaxNodeFileDepth = 64;

// Translates a package's node file. Enums get their run-time numbers, a target
// loses its ".default", and unknown fields are ignored. A kind that
// VerifyOpCalls does not list keeps no value, and is for the caller to refuse.
//
// Throws kBadFormat, or kUnsupported for an unknown tag or enum value. The
// message names the node and the argument.
std::vector<uint8_t> TranslateNodeFile(std::string_view json);

// Views `bytes`, which must be aligned to 8, or throws kBadFormat. In the result
// every enum value is known, no kind is kUnknown, every input has a name, and
// each argument has the vector for its kind alone, of length 1 if the kind is singular:
//
//   ints      kInt, kInts, kSymInt, kSymInts
//   floats    kFloat, kFloats
//   bools     kBool, kBools
//   strings   kString, kStrings
//   tensors   kTensor, kTensors: no name is empty
//             kOptionalTensor, kOptionalTensors
//
// kScalarType, kLayout, kMemoryFormat and kDevice use the scalar fields; a
// device's index is -1 or more.
const fb::OpCalls& VerifyOpCalls(std::span<const uint8_t> bytes);

// 0 for a vector that is absent.
template <typename Item>
size_t SizeOf(const flatbuffers::Vector<Item>* values) {
  return values != nullptr ? values->size() : 0;
}

// How many values it holds, in all of its vectors.
size_t CountValues(const fb::Argument& argument);

// The checks above, for the parts of another buffer that FlatBuffers has verified.
void VerifyNode(const fb::Node& node);
void VerifyArgument(const fb::Argument& argument);

// As in the node file: "as_ints". "unknown" for anything else.
std::string_view TagName(fb::ArgumentKind kind);

}  // namespace aoti::schemas
