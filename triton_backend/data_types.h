// PyTorch's dtypes as Triton numbers and spells them.
#pragma once

#include <aoti/dtype.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "base/fail.h"
#include "triton_backend/server_api.h"

namespace aoti::triton {

struct DataType {
  DType dtype;
  api::DataType number;
  std::string_view name;  // In a configuration.
};

inline constexpr auto kDataTypes = std::to_array<DataType>({
    {DType::kBool, api::DataType{1}, "TYPE_BOOL"},
    {DType::kUInt8, api::DataType{2}, "TYPE_UINT8"},
    {DType::kUInt16, api::DataType{3}, "TYPE_UINT16"},
    {DType::kUInt32, api::DataType{4}, "TYPE_UINT32"},
    {DType::kUInt64, api::DataType{5}, "TYPE_UINT64"},
    {DType::kInt8, api::DataType{6}, "TYPE_INT8"},
    {DType::kInt16, api::DataType{7}, "TYPE_INT16"},
    {DType::kInt32, api::DataType{8}, "TYPE_INT32"},
    {DType::kInt64, api::DataType{9}, "TYPE_INT64"},
    {DType::kFloat16, api::DataType{10}, "TYPE_FP16"},
    {DType::kFloat32, api::DataType{11}, "TYPE_FP32"},
    {DType::kFloat64, api::DataType{12}, "TYPE_FP64"},
    {DType::kBFloat16, api::DataType{14}, "TYPE_BF16"},
});

inline const DataType& DataTypeOf(DType dtype) {
  const auto* const found = std::ranges::find(kDataTypes, dtype, &DataType::dtype);
  if (found == kDataTypes.end()) Fail(ErrorCode::kUnsupported, "Triton has no type for ", dtype);
  return *found;
}

// `key` is the `field` of the one that is wanted.
template <typename Key, typename Field>
DType DTypeWith(Field DataType::* field, const Key& key) {
  const auto* const found = std::ranges::find(kDataTypes, key, field);
  if (found == kDataTypes.end())
    Fail(ErrorCode::kInvalidArgument, "PyTorch has no tensors of this type");
  return found->dtype;
}

}  // namespace aoti::triton
