#include "aoti_runner/weights/weights.h"

#include <libdeflate.h>

#include <algorithm>
#include <string_view>
#include <utility>

#include "aoti_shim/core/device_backend.h"
#include "aoti_shim/core/storage_alias.h"
#include "base/fail.h"

namespace aoti::runner {

shim::Tensor Weight::NewAlias() const { return ViewOf(AliasOf(value.storage())); }

shim::Tensor Weight::ViewOf(shim::Storage storage) const {
  return {std::move(storage), dtype, sizes, strides, value.offset()};
}

void Weights::Prepare() const {
  for (size_t position = 0; position < list.size(); ++position) {
    packing->Prepare(position, list[position].value);
  }
}

bool Weights::MayRoundAny() const {
  return std::ranges::any_of(list, [&](const Weight& weight) {
    return !weight.is_written &&
           packing->MayRound(&weight - list.data(), weight.dtype, shim::Product(weight.sizes));
  });
}

std::string DescribeMissing(std::span<const Weight> weights) {
  std::vector<std::string_view> names;
  for (const Weight& weight : weights) {
    if (!weight.value.defined()) names.push_back(weight.name);
  }
  if (names.empty()) return "";
  return Concat("it was compiled without its weights, and these have not been given: ", Join(names),
                "; give them with --weights, the load options or an update");
}

shim::Tensor DenseOnHost(const shim::Tensor& value) {
  if (!shim::IsGpu(value.device()) && value.is_contiguous()) return value;
  const shim::Tensor dense = shim::Tensor::Empty(value.dtype(), value.sizes());
  shim::CopyElements(dense, value);
  return dense;
}

uint32_t Checksum(const shim::Tensor& value) {
  const shim::Tensor dense = DenseOnHost(value);
  return libdeflate_crc32(0, dense.data(), dense.numel() * dense.element_size());
}

}  // namespace aoti::runner
