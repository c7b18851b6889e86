// The one copy of a model's weights.
//
// The runtime owns them, not the model's library: any number of instances can
// share them, and they can outlive or be replaced under those instances.
#pragma once

#include <aoti/dtype.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "aoti_runner/weights/weight_memory.h"
#include "aoti_runner/weights/weight_packing.h"
#include "aoti_shim/core/storage.h"
#include "aoti_shim/core/tensor.h"
#include "formats/package/compiled_model.h"

namespace aoti::runner {

struct Weight {
  // The same value under a reference count of its own, so that instances share its
  // packed copies but do not contend.
  shim::Tensor NewAlias() const;

  std::string name;  // PyTorch's: "encoder.0.weight".
  // What the compiled code assumes of any value.
  DType dtype = DType::kFloat32;
  std::vector<int64_t> sizes;
  std::vector<int64_t> strides;
  shim::StorageKind kind = shim::StorageKind::kMutableWeight;
  Device device;
  shim::Tensor value;  // Undefined until it is given, if the package came without it.
};

// One generation of weights. An update makes another, which shares the values that
// it does not replace.
struct Weights {
  // Reserves the memory for what is packaged, and lists what is not.
  Weights(const formats::CompiledModel& model, Device device, shim::Precision precision);

  bool is_mutable() const { return !list.empty() && kind == shim::StorageKind::kMutableWeight; }

  shim::StorageKind KindAt(size_t position) const {
    return packing->IsConstantOperand(position) ? shim::StorageKind::kConstantWeight : kind;
  }

  // Makes the packed copies that can be made before a run.
  void Prepare() const;

  // Whether the precision that was asked for could apply to any.
  bool MayRoundAny() const;

  // Why a model cannot run on these, or nothing if all have values.
  std::string DescribeMissing() const;

  // Laid out as PyTorch serialises them. Every generation keeps the addresses, as
  // each new instance goes through the motions of loading its weights from there.
  std::shared_ptr<WeightMemory> packaged;
  shim::StorageKind kind;
  std::shared_ptr<const WeightPacking> packing;
  // In the library's order, without folded constants. Packaged weights are unknown
  // until the first instance has declared them.
  std::vector<Weight> list;
};

// Whether the model provably writes to none of its weights.
bool HasConstantWeights(const formats::CompiledModel& model);

}  // namespace aoti::runner
