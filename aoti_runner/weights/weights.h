// The one copy of the weights of the models that are loaded together.
//
// The runtime owns them, not a model's library: any number of models and instances can
// share them, and they can outlive or be replaced under those instances.
#pragma once

#include <aoti/dtype.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "aoti_runner/weights/state_memory.h"
#include "aoti_runner/weights/weight_packing.h"
#include "aoti_shim/core/storage.h"
#include "aoti_shim/core/tensor.h"

namespace aoti::runner {

struct Weight {
  // The same value under a reference count of its own, so that instances share its
  // packed copies but do not contend.
  shim::Tensor NewAlias() const;
  // The elements of `storage` that lie where those of `value` do in its own.
  shim::Tensor ViewOf(shim::Storage storage) const;

  std::string name;   // PyTorch's: "encoder.0.weight".
  std::string model;  // The name of the one that has it here.
  // What the compiled code assumes of any value.
  DType dtype = DType::kFloat32;
  std::vector<int64_t> sizes;
  std::vector<int64_t> strides;
  Device device;
  bool is_written = false;       // Perhaps, and by any of the models.
  std::optional<size_t> buffer;  // Of the state that sessions copy; see formats::StatePlan.
  // The position of the first one that is the same weight: an update replaces them together.
  size_t first_twin = 0;

  // Undefined until it is given, if the package came without it. For a weight that is written, it
  // is the one that runs outside any session use.
  shim::Tensor value;
  std::shared_ptr<const InitialState> initial;  // Set for a buffer that has a value.
  uint32_t checksum = 0;                        // Of the value as given, if Weights keeps those.
};

// Where one model's weights lie among those of all.
struct WeightRange {
  size_t first = 0;
  size_t count = 0;
};

// One generation of weights. An update makes another, which shares the values that
// it does not replace.
struct Weights {
  std::span<const Weight> In(WeightRange range) const {
    return std::span(list).subspan(range.first, range.count);
  }

  // Makes the packed copies that can be made before a run.
  void Prepare() const;

  // Whether the precision that was asked for could apply to any.
  bool MayRoundAny() const;

  std::shared_ptr<const WeightPacking> packing;
  bool keeps_checksums = false;
  // Model after model, each in its library's order, without folded constants.
  std::vector<Weight> list;
};

// Why a model cannot run on these, or nothing if all have values.
std::string DescribeMissing(std::span<const Weight> weights);

// `value` if it is contiguous and on the host, and otherwise a copy that is.
shim::Tensor DenseOnHost(const shim::Tensor& value);

// The CRC-32 of its elements, in order and without gaps.
uint32_t Checksum(const shim::Tensor& value);

}  // namespace aoti::runner
