#include "aoti_runner/weights/weight_fates.h"

#include "base/fail.h"

namespace aoti::runner {
namespace {

// Inductor writes a scalar, or a vector of up to so many elements, into its kernels.
constexpr int64_t kMaxInlined = 8;
constexpr std::string_view kRemedy =
    "; leave it out if it has not changed or is unused, or else export the model again with "
    "aoti_runner.export, which keeps every weight replaceable unless you freeze";

// A stock package does not say what became of it.
std::string Suspicion(std::string_view name, const shim::Tensor& value, const WeightIndex& index,
                      const UpdatedWeights& updated) {
  if (name.ends_with("num_batches_tracked")) return "";
  if (value.rank() <= 1 && value.numel() <= kMaxInlined) {
    return "PyTorch compiles so small a weight into the model's code";
  }
  for (size_t i = 0; const WeightIndex::Entry* entry = index.At(i); ++i) {
    if (entry->name.starts_with("_frozen_param")) return "the model was frozen, with its weights";
    const bool is_alike = entry->info.dtype == static_cast<int32_t>(value.dtype()) &&
                          value.sizes() == shim::IntSpan(entry->sizes);
    if (is_alike && !updated.contains(entry)) {
      return Concat("it may be tied to ", entry->name, ", which would keep its old value");
    }
  }
  return "";
}

}  // namespace

bool IsAccountedFor(std::string_view name, const WeightIndex& index) {
  const formats::WeightFates* const fates = index.fates();
  return fates != nullptr && (fates->unused.contains(name) || fates->compiled_in.contains(name));
}

void RequireSkippable(std::string_view name, const shim::Tensor& value, const WeightIndex& index,
                      const UpdatedWeights& updated) {
  const formats::WeightFates* const fates = index.fates();
  if (fates == nullptr) {
    const std::string suspicion = Suspicion(name, value, index, updated);
    if (!suspicion.empty()) Fail(ErrorCode::kInvalidArgument, suspicion, kRemedy);
    return;
  }
  const auto compiled = fates->compiled_in.find(name);
  if (compiled != fates->compiled_in.end() && compiled->second != Checksum(value)) {
    Fail(ErrorCode::kInvalidArgument,
         "another value of it was compiled into the model; export the model again, without "
         "freezing");
  }
}

}  // namespace aoti::runner
