// From what PyTorch writes in a file to what it means at run time. No offset maps one
// numbering to the other. enum_checks.cc holds these tables to enums.thrift.
#pragma once

#include <aoti/device.h>
#include <aoti/dtype.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

#include "schemas/op_calls_generated.h"

namespace aoti::schemas {

template <typename Serialized, typename Value>
struct Conversion {
  Serialized serialized;
  Value value;
};

inline constexpr auto kSerializedDTypes = std::to_array<Conversion<int64_t, DType>>({
    {1, DType::kUInt8},           {2, DType::kInt8},
    {3, DType::kInt16},           {4, DType::kInt32},
    {5, DType::kInt64},           {6, DType::kFloat16},
    {7, DType::kFloat32},         {8, DType::kFloat64},
    {9, DType::kComplex32},       {10, DType::kComplex64},
    {11, DType::kComplex128},     {12, DType::kBool},
    {13, DType::kBFloat16},       {28, DType::kUInt16},
    {29, DType::kFloat8E4M3FN},   {30, DType::kFloat8E5M2},
    {31, DType::kFloat8E4M3FNUZ}, {32, DType::kFloat8E5M2FNUZ},
    {33, DType::kFloat8E8M0FNU},  {34, DType::kUInt32},
    {35, DType::kUInt64},
});

inline constexpr auto kSerializedLayouts = std::to_array<Conversion<int64_t, Layout>>({
    {1, Layout::kSparseCoo},
    {2, Layout::kSparseCsr},
    {3, Layout::kSparseCsc},
    {4, Layout::kSparseBsr},
    {5, Layout::kSparseBsc},
    {6, Layout::kMkldnn},
    {7, Layout::kStrided},
});

inline constexpr auto kSerializedMemoryFormats = std::to_array<Conversion<int64_t, MemoryFormat>>({
    {1, MemoryFormat::kContiguous},
    {2, MemoryFormat::kChannelsLast},
    {3, MemoryFormat::kChannelsLast3d},
    {4, MemoryFormat::kPreserve},
});

inline constexpr auto kSerializedDeviceTypes =
    std::to_array<Conversion<std::string_view, DeviceType>>({
        {"cpu", DeviceType::kCpu},
        {"cuda", DeviceType::kCuda},
        {"meta", DeviceType::kMeta},
        {"xpu", DeviceType::kXpu},
        {"mtia", DeviceType::kMtia},
        {"mps", DeviceType::kMps},
        {"privateuseone", DeviceType::kPrivateUse1},
    });

inline constexpr auto kArgumentTags =
    std::to_array<Conversion<std::string_view, fb::ArgumentKind>>({
        {"as_none", fb::ArgumentKind::kNone},
        {"as_tensor", fb::ArgumentKind::kTensor},
        {"as_tensors", fb::ArgumentKind::kTensors},
        {"as_int", fb::ArgumentKind::kInt},
        {"as_ints", fb::ArgumentKind::kInts},
        {"as_float", fb::ArgumentKind::kFloat},
        {"as_floats", fb::ArgumentKind::kFloats},
        {"as_string", fb::ArgumentKind::kString},
        {"as_strings", fb::ArgumentKind::kStrings},
        {"as_sym_int", fb::ArgumentKind::kSymInt},
        {"as_sym_ints", fb::ArgumentKind::kSymInts},
        {"as_scalar_type", fb::ArgumentKind::kScalarType},
        {"as_memory_format", fb::ArgumentKind::kMemoryFormat},
        {"as_layout", fb::ArgumentKind::kLayout},
        {"as_device", fb::ArgumentKind::kDevice},
        {"as_bool", fb::ArgumentKind::kBool},
        {"as_bools", fb::ArgumentKind::kBools},
        {"as_sym_bool", fb::ArgumentKind::kSymBool},
        {"as_sym_bools", fb::ArgumentKind::kSymBools},
        {"as_optional_tensors", fb::ArgumentKind::kOptionalTensors},
        {"as_graph", fb::ArgumentKind::kGraph},
        {"as_custom_obj", fb::ArgumentKind::kCustomObj},
        {"as_operator", fb::ArgumentKind::kOperator},
        {"as_sym_float", fb::ArgumentKind::kSymFloat},
        {"as_sym_floats", fb::ArgumentKind::kSymFloats},
        {"as_optional_tensor", fb::ArgumentKind::kOptionalTensor},
        {"as_complex", fb::ArgumentKind::kComplex},
        {"as_nested_tensors", fb::ArgumentKind::kNestedTensors},
        {"as_int_lists", fb::ArgumentKind::kIntLists},
        {"as_string_to_argument", fb::ArgumentKind::kStringToArgument},
        {"as_float_lists", fb::ArgumentKind::kFloatLists},
    });

// Empty if `table` lacks `serialized`.
template <typename Serialized, typename Value, size_t kSize>
constexpr std::optional<Value> Deserialize(
    const std::array<Conversion<Serialized, Value>, kSize>& table,
    std::type_identity_t<Serialized> serialized) {
  for (const auto& row : table) {
    if (row.serialized == serialized) return row.value;
  }
  return std::nullopt;
}

}  // namespace aoti::schemas
