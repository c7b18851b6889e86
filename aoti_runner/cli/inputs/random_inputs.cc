#include "aoti_runner/cli/inputs/random_inputs.h"

#include <algorithm>
#include <random>
#include <span>
#include <type_traits>

#include "aoti_runner/cli/inputs/dynamic_sizes.h"
#include "base/fail.h"
#include "base/small_float.h"
#include "formats/tensors/dense.h"
#include "formats/tensors/elements.h"

namespace aoti::cli {
namespace {

// The standard fixes this engine's output, but not that of its distributions.
using Engine = std::mt19937;

float UniformSigned(Engine& engine) { return (static_cast<float>(engine() >> 8) * 0x1p-23F) - 1; }

// The dtype of the numbers that one element is made of.
DType PartOf(DType dtype) {
  if (dtype == DType::kComplex32) return DType::kFloat16;
  if (dtype == DType::kComplex64) return DType::kFloat32;
  if (dtype == DType::kComplex128) return DType::kFloat64;
  return io::KindOf(dtype) == io::NumberKind::kPacked ? DType::kUInt8 : dtype;
}

void FillRandom(const MutableTensorView& tensor, Engine& engine) {
  const size_t row_length = tensor.rank() == 0 ? 1 : static_cast<size_t>(tensor.size(-1));
  VisitDType(PartOf(tensor.dtype()), [&]<typename T>() {
    const std::span values(static_cast<T*>(tensor.mutable_raw_data()),
                           io::BytesOf(tensor).size() / sizeof(T));
    for (size_t i = 0; i < values.size(); ++i) {
      if constexpr (std::is_same_v<T, bool>) {
        values[i] = i % row_length == 0 || engine() % 2 == 0;
      } else if constexpr (std::is_integral_v<T>) {
        values[i] = 1;
      } else if constexpr (!IsComplex(kDTypeOf<T>)) {
        values[i] = static_cast<T>(UniformSigned(engine));
      }
    }
  });
}

std::span<const AotiDim> DimsOf(const AotiInputInfo& input) {
  return {input.dims, static_cast<size_t>(std::max(input.rank, 0))};
}

void LearnSizes(const AotiInputInfo& input, Span<int64_t> sizes, DynamicSizes& dynamic_sizes) {
  const std::span<const AotiDim> dims = DimsOf(input);
  if (dims.size() != sizes.size()) return;
  for (size_t axis = 0; axis < dims.size(); ++axis) dynamic_sizes.Learn(dims[axis], sizes[axis]);
}

// Refuses only what should not be allocated; the runtime checks the rest.
void CheckChosenShape(const AotiInputInfo& input, Span<int64_t> sizes) {
  const std::span<const AotiDim> dims = DimsOf(input);
  if (dims.size() != sizes.size()) {
    Fail(ErrorCode::kInvalidArgument, "--shape ", input.name, ": expected ", dims.size(),
         " dimensions, got ", sizes.size());
  }
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (sizes[axis] <= dims[axis].max) continue;
    Fail(ErrorCode::kInvalidArgument, "--shape ", input.name, ": expected dimension ", axis,
         " to be ", dims[axis].min == dims[axis].max ? "" : "at most ", dims[axis].max, ", got ",
         sizes[axis]);
  }
}

}  // namespace

void FillRandomInputs(const AotiSignature& signature, const ChosenShapes& shapes, uint64_t seed,
                      std::vector<Tensor>& inputs) {
  DynamicSizes dynamic_sizes;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const AotiInputInfo& input = *signature.inputs[i];
    if (inputs[i]) {
      LearnSizes(input, inputs[i].sizes(), dynamic_sizes);
    } else if (input.dtype < 0 || input.rank < 0) {
      Fail(ErrorCode::kUnsupported, "cannot make up ", input.name,
           ": the model has no signature to give its dtype and shape; pass it with -i");
    }
  }
  for (const auto& [index, sizes] : shapes) {
    const AotiInputInfo& input = *signature.inputs[index];
    if (inputs[index]) {
      Fail(ErrorCode::kInvalidArgument, input.name, " has both a file and a --shape; drop one");
    }
    CheckChosenShape(input, sizes);
    LearnSizes(input, sizes, dynamic_sizes);
  }

  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i]) continue;
    const AotiInputInfo& input = *signature.inputs[i];
    std::vector<int64_t> sizes;
    for (const AotiDim& dim : DimsOf(input)) sizes.push_back(dynamic_sizes.Choose(dim));
    inputs[i] =
        Tensor::Empty(static_cast<DType>(input.dtype), shapes.contains(i) ? shapes.at(i) : sizes);
    std::seed_seq seeds{seed, seed >> 32, uint64_t{i}};
    Engine engine(seeds);
    FillRandom(inputs[i], engine);
  }
}

}  // namespace aoti::cli
