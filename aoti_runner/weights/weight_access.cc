#include "aoti_runner/weights/weight_access.h"

#include <cstring>
#include <string>
#include <string_view>
#include <utility>

#include "aoti_runner/weights/weight_fates.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/device_backend.h"
#include "aoti_shim/core/dlpack.h"
#include "aoti_shim/cuda/client.h"
#include "aoti_shim/threads/parallel.h"
#include "base/fail.h"
#include "base/function_ref.h"

namespace aoti::runner {
namespace {

using shim::IsGpu;
using shim::Tensor;

// As PyTorch pads them in a package.
constexpr size_t kAlignment = 64;

// What is wrong with one request.
class Problems {
 public:
  template <typename... Parts>
  void Add(const Parts&... parts) {
    report_ += Concat("\n  - ", parts...);
  }

  void AddUnknown(std::string_view name, const WeightIndex& index) {
    // Each search compares every name, and the wrong checkpoint has thousands.
    constexpr size_t kMaxSuggestions = 20;
    const WeightIndex::Entry* similar =
        ++unknown_ <= kMaxSuggestions ? index.FindSimilar(name) : nullptr;
    Add(name, ": the model has no such weight",
        similar != nullptr ? Concat("; did you mean ", similar->name, '?') : "");
  }

  void ThrowIfAny(std::string_view heading) const {
    if (report_.empty()) return;
    Fail(ErrorCode::kInvalidArgument, heading, ':', report_,
         unknown_ == 0 ? ""
                       : "\nPyTorch drops or renames weights that are unused, tied, tiny or "
                         "frozen; 'aoti inspect --weights' lists those that it kept");
  }

 private:
  std::string report_;
  size_t unknown_ = 0;
};

struct Replacement {
  size_t position;
  Tensor source;  // The caller's, fit only for CopyElements.
};

void WaitForWrites(const Tensor& tensor) {
  if (!IsGpu(tensor.device())) return;
  shim::cuda::DeviceGuard(tensor.device().index).library().SynchronizeDevice();
}

void Write(const Tensor& destination, const Tensor& source) {
  // Unless it is dense, two threads might write to one address.
  const shim::ThreadCountScope threads(destination.is_dense() ? 0 : 1);
  // Nothing says which stream wrote the source, or which will read the destination.
  WaitForWrites(source);
  shim::CopyElements(destination, source);
  if (IsGpu(destination.device()))
    shim::cuda::DeviceGuard(destination.device().index).WaitForStream();
}

// Whether `source` can be stored with the weight's strides, under which several
// elements may share an address.
bool FitsStrides(const Weight& weight, const Tensor& source) {
  if (source.numel() == 0 || shim::IsDense(weight.sizes, weight.strides)) return true;
  const Tensor given = Tensor::Empty(weight.dtype, weight.sizes);
  const Tensor stored = Tensor::EmptyStrided(weight.dtype, weight.sizes, weight.strides);
  Write(given, source);
  Write(stored, source);
  return std::memcmp(given.data(), shim::Contiguous(stored).data(),
                     given.numel() * given.element_size()) == 0;
}

Tensor BorrowValue(const Weight& weight, const DLManagedTensorVersioned& value) {
  constexpr ErrorCode kInvalid = ErrorCode::kInvalidArgument;
  Tensor source = shim::BorrowFromDLPack(value);
  if (IsGpu(source.device()) && !IsGpu(weight.device)) {
    Fail(kInvalid, "expected a tensor on the CPU, got one on ", source.device());
  }
  const shim::IntSpan sizes = weight.sizes;
  if (source.dtype() != weight.dtype || source.sizes() != sizes) {
    Fail(kInvalid, "expected ", weight.dtype, sizes, ", got ", source);
  }
  if (!FitsStrides(weight, source)) {
    Fail(kInvalid, "it was compiled with strides ", shim::IntSpan(weight.strides),
         ", so some of its elements share an address, but their new values differ");
  }
  return source;
}

// Runs `check` on an entry of an update, and notes what it throws.
void Noting(Problems& problems, const AotiWeightValue& value, FunctionRef<void()> check) {
  try {
    if (value.tensor == nullptr) Fail(ErrorCode::kInvalidArgument, "the tensor is null");
    check();
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kOutOfMemory) throw;
    problems.Add(value.name, ": ", error.what());
  }
}

// Only the names of a tied weight may each come with a value.
void CheckRepeat(const AotiWeightValue& value, const AotiWeightValue& first) {
  if (std::string_view(value.name) == first.name || first.tensor == nullptr) {
    Fail(ErrorCode::kInvalidArgument, "it is given more than once");
  }
  if (Checksum(shim::BorrowFromDLPack(*value.tensor)) !=
      Checksum(shim::BorrowFromDLPack(*first.tensor))) {
    Fail(ErrorCode::kInvalidArgument, "it is tied to ", first.name,
         ", but their new values differ");
  }
}

std::vector<Replacement> Validate(const Weights& weights, const WeightIndex& index,
                                  const WeightUpdate& update) {
  Problems problems;
  UpdatedWeights updated;
  std::vector<const AotiWeightValue*> skipped;
  std::vector<Replacement> replacements;
  for (const AotiWeightValue& value : update.values) {
    if (value.name == nullptr) {
      problems.Add("entry ", &value - update.values.data(), ": the name is null");
    } else if (const WeightIndex::Entry* entry = index.Find(value.name)) {
      const AotiWeightValue* const first = updated.emplace(entry, &value).first->second;
      Noting(problems, value, [&] {
        if (first != &value) return CheckRepeat(value, *first);
        for (const size_t position : entry->positions) {
          Tensor source = BorrowValue(weights.list[position], *value.tensor);
          if (source.numel() > 0) replacements.push_back({position, std::move(source)});
        }
      });
    } else if (update.ignore_unknown || IsAccountedFor(value.name, index)) {
      skipped.push_back(&value);
    } else {
      problems.AddUnknown(value.name, index);
    }
  }
  for (const AotiWeightValue* value : skipped) {
    Noting(problems, *value, [&] {
      RequireSkippable(value->name, shim::BorrowFromDLPack(*value->tensor), index, updated);
    });
  }
  problems.ThrowIfAny("no weight was changed");
  return replacements;
}

size_t PaddedBytes(const Weight& weight) {
  const auto element_size = static_cast<int64_t>(ElementSize(weight.dtype));
  const auto bytes =
      static_cast<size_t>(shim::SpannedBytes(weight.sizes, weight.strides, element_size));
  return (bytes + kAlignment - 1) / kAlignment * kAlignment;
}

}  // namespace

std::vector<Tensor> CopyWeights(const Weights& weights, const WeightIndex& index,
                                std::span<const char* const> names) {
  Problems problems;
  std::vector<Tensor> values;
  for (const char* const& name : names) {
    if (name == nullptr) {
      problems.Add("entry ", &name - names.data(), ": the name is null");
    } else if (const WeightIndex::Entry* entry = index.Find(name)) {
      values.push_back(weights.list[entry->positions.front()].value);
      if (!values.back().defined()) problems.Add(name, ": it has not been given a value");
    } else {
      problems.AddUnknown(name, index);
    }
  }
  problems.ThrowIfAny("cannot read these weights");
  for (Tensor& value : values) {
    if (weights.is_mutable()) WaitForWrites(value);
    const Tensor on_host = Tensor::Empty(value.dtype(), value.sizes());
    shim::Copy(on_host, shim::Readable(value));
    value = on_host;
  }
  return values;
}

std::shared_ptr<const Weights> ApplyUpdate(const Weights& weights, const WeightIndex& index,
                                           const WeightUpdate& update) {
  const std::vector<Replacement> replacements = Validate(weights, index, update);
  if (replacements.empty()) return nullptr;

  size_t total = 0;
  for (const Replacement& replacement : replacements) {
    if (IsGpu(weights.list[replacement.position].device)) continue;
    if (__builtin_add_overflow(total, PaddedBytes(weights.list[replacement.position]), &total)) {
      Fail(ErrorCode::kOutOfMemory, "the weights are larger than the address space");
    }
  }
  const auto memory = std::make_shared<WeightMemory>(total);
  auto next = std::make_shared<Weights>(weights);
  size_t offset = 0;
  for (const auto& [position, source] : replacements) {
    Weight& weight = next->list[position];
    const size_t size = PaddedBytes(weight);
    shim::Storage storage =
        IsGpu(weight.device)
            ? shim::cuda::AllocateStorage(size, weight.device.index, shim::cuda::Memory::kLasting,
                                          weight.kind)
            : memory->Carve(std::exchange(offset, offset + size), size, weight.kind);
    weight.value = Tensor(std::move(storage), weight.dtype, weight.sizes, weight.strides);
    Write(weight.value, source);
    next->packing->Adopt(position, weight.value, memory);
    next->packing->Prepare(position, weight.value);
  }
  return next;
}

}  // namespace aoti::runner
