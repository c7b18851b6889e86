#include "aoti_shim/onednn/descriptors.h"

#include <aoti/error.h>

#include <algorithm>
#include <mutex>
#include <string>
#include <vector>

namespace aoti::shim::onednn {
namespace {

DataType ToDataType(DType dtype) {
  if (dtype == DType::kFloat32) return DataType::f32;
  if (dtype == DType::kBFloat16) return DataType::bf16;
  if (dtype == DType::kFloat16) return DataType::f16;
  throw Error(ErrorCode::kUnsupported, "oneDNN has no kernels for " + std::string(Name(dtype)));
}

// One entry for each shape and layout of weight, however many weights have it.
struct PackingTable {
  std::mutex mutex;
  std::vector<MemoryDesc> descs;
};

}  // namespace

// Statics here are never destroyed: another thread may be running at exit.
const dnnl::engine& CpuEngine() {
  static const auto* const engine = new dnnl::engine(dnnl::engine::kind::cpu, 0);
  return *engine;
}

dnnl::primitive_attr CallerScratch() {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  // Otherwise an environment variable could lower the precision.
  attributes.set_fpmath_mode(dnnl::fpmath_mode::strict);
  return attributes;
}

MemoryDesc ToDesc(const Operand& operand) {
  if (operand.sizes.empty()) return {};
  // PyTorch allows any stride along an axis of size 1, and oneDNN does not.
  dnnl::memory::dims strides = operand.strides.ToVector();
  int64_t extent = 1;
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    extent += (operand.sizes[axis] - 1) * strides[axis];
  }
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    if (operand.sizes[axis] == 1) strides[axis] = extent;
  }
  return {operand.sizes.ToVector(), ToDataType(operand.dtype), strides};
}

MemoryDesc AnyLayout(const MemoryDesc& desc, DataType type) {
  if (desc.is_zero()) return {};
  return {desc.get_dims(), type, dnnl::memory::format_tag::any};
}

Packing PackingOf(const MemoryDesc& desc) {
  static PackingTable& table = *new PackingTable;
  const std::scoped_lock lock(table.mutex);
  const Packing packing = std::ranges::find(table.descs, desc) - table.descs.begin();
  if (packing == std::ssize(table.descs)) table.descs.push_back(desc);
  return packing;
}

}  // namespace aoti::shim::onednn
