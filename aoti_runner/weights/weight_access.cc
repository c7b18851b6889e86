#include "aoti_runner/weights/weight_access.h"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <string>
#include <string_view>
#include <utility>

#include "aoti_runner/weights/weight_fates.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/device_backend.h"
#include "aoti_shim/core/dlpack.h"
#include "aoti_shim/cuda/client.h"
#include "aoti_shim/opaque/opaque_layout.h"
#include "aoti_shim/threads/parallel.h"
#include "base/fail.h"
#include "base/function_ref.h"

namespace aoti::runner {
namespace {

using shim::IsGpu;
using shim::Tensor;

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
  std::vector<size_t> positions;  // Twins that have one layout, and so can have one storage.
  Tensor source;                  // The caller's, fit only for CopyElements unless it is lent.
  size_t entry;                   // Among the update's values.
  bool is_lent;
};

// A tensor of the host's, which it gets back through its deleter once no weight refers to this.
struct Loan {
  Loan() = default;
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() {
    if (tensor != nullptr && tensor->deleter != nullptr) tensor->deleter(tensor);
  }

  DLManagedTensorVersioned* tensor = nullptr;  // Null until the update has succeeded.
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

void RequireLendable(const Weight& weight, const Tensor& source) {
  constexpr ErrorCode kInvalid = ErrorCode::kInvalidArgument;
  if (source.device() != weight.device) {
    Fail(kInvalid, "a lent tensor must be on ", weight.device, ", and it is on ", source.device());
  }
  for (size_t d = 0; d < weight.sizes.size(); ++d) {
    if (weight.sizes[d] == 1 || source.strides()[d] == weight.strides[d]) continue;
    Fail(kInvalid, "a lent tensor must have the strides ", shim::IntSpan(weight.strides),
         ", and it has ", source.strides());
  }
  if (reinterpret_cast<uintptr_t>(source.data()) % source.element_size() != 0) {
    Fail(kInvalid, "a lent tensor must be aligned to the size of its elements");
  }
  if (weight.value.defined() && shim::opaque::WasOpaque(weight.value)) {
    Fail(kInvalid, "PyTorch rearranged this frozen weight, so it can be copied but not lent");
  }
}

// A new storage for one view of a buffer would part it from the others.
void RequireWholeBuffer(const Weights& weights, const Weight& weight) {
  for (const Weight& other : weights.list) {
    if (other.buffer != weight.buffer || other.first_twin == weight.first_twin) continue;
    Fail(ErrorCode::kInvalidArgument, "it is state that shares its memory with ", other.name);
  }
}

std::vector<Replacement> PlanReplacements(const Weights& weights, const WeightIndex::Entry& entry,
                                          const WeightUpdate& update, size_t index) {
  std::vector<Replacement> planned;
  for (const size_t position : entry.positions) {
    const Weight& weight = weights.list[position];
    const auto alike = std::ranges::find_if(planned, [&](const Replacement& other) {
      const Weight& twin = weights.list[other.positions.front()];
      return twin.strides == weight.strides && twin.device == weight.device;
    });
    if (alike != planned.end()) {
      alike->positions.push_back(position);
      continue;
    }
    Tensor source = BorrowValue(weight, *update.values[index].tensor);
    if (source.numel() == 0) continue;
    const bool is_lent = update.lend && !weight.is_written;
    if (is_lent) RequireLendable(weight, source);
    if (weight.buffer) RequireWholeBuffer(weights, weight);
    planned.push_back({{position}, std::move(source), index, is_lent});
  }
  return planned;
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
  if (update.lend && !weights.packing->is_exact()) {
    Fail(ErrorCode::kInvalidArgument,
         "lent weights are never copied, so they cannot be rounded to another precision");
  }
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
        std::ranges::move(PlanReplacements(weights, *entry, update, &value - update.values.data()),
                          std::back_inserter(replacements));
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

size_t SpannedBytes(const Weight& weight) {
  const auto element_size = static_cast<int64_t>(ElementSize(weight.dtype));
  return static_cast<size_t>(shim::SpannedBytes(weight.sizes, weight.strides, element_size));
}

// Sessions hold copies of a buffer's storage, so its elements keep their place in that.
int64_t OffsetOfCopy(const Weight& weight) {
  return weight.buffer && weight.value.defined() ? weight.value.offset() : 0;
}

size_t BytesOfCopy(const Weight& weight) {
  return WeightMemory::Padded(OffsetOfCopy(weight) * ElementSize(weight.dtype) +
                              SpannedBytes(weight));
}

// Gives storages to the replacements that are copied.
class Copies {
 public:
  Copies(const Weights& weights, std::span<const Replacement> replacements) {
    size_t total = 0;
    for (const Replacement& replacement : replacements) {
      const Weight& weight = weights.list[replacement.positions.front()];
      if (replacement.is_lent || IsGpu(weight.device)) continue;
      if (__builtin_add_overflow(total, BytesOfCopy(weight), &total)) {
        Fail(ErrorCode::kOutOfMemory, "the weights are larger than the address space");
      }
    }
    memory_ = std::make_shared<WeightMemory>(total);
  }

  const std::shared_ptr<WeightMemory>& memory() const { return memory_; }

  Tensor Make(const Weight& weight, const Tensor& source) {
    const size_t size = BytesOfCopy(weight);
    const shim::StorageKind kind =
        weight.is_written ? shim::StorageKind::kMutableWeight : shim::StorageKind::kConstantWeight;
    const Tensor copy(IsGpu(weight.device)
                          ? shim::cuda::AllocateStorage(size, weight.device.index,
                                                        shim::cuda::Memory::kLasting, kind)
                          : memory_->Carve(std::exchange(used_, used_ + size), size, kind),
                      weight.dtype, weight.sizes, weight.strides, OffsetOfCopy(weight));
    Write(copy, source);
    return copy;
  }

 private:
  std::shared_ptr<WeightMemory> memory_;
  size_t used_ = 0;
};

// It is not marked as constant, so no kernel keeps a packed copy of it.
Tensor ViewOfLent(const Weight& weight, const Tensor& source, std::shared_ptr<Loan> loan) {
  WaitForWrites(source);
  return {shim::Storage(source.data(), SpannedBytes(weight), weight.device,
                        shim::StorageKind::kMutableWeight, std::move(loan)),
          weight.dtype, weight.sizes, weight.strides};
}

std::shared_ptr<const Weights> NextGeneration(const Weights& weights,
                                              std::span<const Replacement> replacements,
                                              std::span<const std::shared_ptr<Loan>> loans) {
  Copies copies(weights, replacements);
  auto next = std::make_shared<Weights>(weights);
  for (const auto& [positions, source, entry, is_lent] : replacements) {
    const Weight& first = weights.list[positions.front()];
    const Tensor value =
        is_lent ? ViewOfLent(first, source, loans[entry]) : copies.Make(first, source);
    const uint32_t checksum = weights.keeps_checksums ? Checksum(value) : 0;
    const auto initial = first.buffer ? std::make_shared<InitialState>(value.storage()) : nullptr;
    next->packing->Adopt(positions, value, copies.memory());
    for (const size_t position : positions) {
      Weight& weight = next->list[position];
      weight.value = value;
      weight.initial = initial;
      weight.checksum = checksum;
      next->packing->Prepare(position, value);
    }
  }
  return next;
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
    if (!value.is_constant()) WaitForWrites(value);
    const Tensor on_host = Tensor::Empty(value.dtype(), value.sizes());
    shim::Copy(on_host, shim::Readable(value));
    value = on_host;
  }
  return values;
}

void ApplyUpdate(const Weights& weights, const WeightIndex& index, const WeightUpdate& update,
                 FunctionRef<void(const std::shared_ptr<const Weights>&)> install) {
  const std::vector<Replacement> replacements = Validate(weights, index, update);
  // One tensor may come under the several names of a tied weight, and has one deleter.
  std::map<const DLManagedTensorVersioned*, std::shared_ptr<Loan>> by_tensor;
  std::vector<std::shared_ptr<Loan>> loans;
  for (const AotiWeightValue& value : update.values.first(update.lend ? update.values.size() : 0)) {
    loans.push_back(by_tensor.try_emplace(value.tensor, std::make_shared<Loan>()).first->second);
  }
  if (!replacements.empty()) install(NextGeneration(weights, replacements, loans));
  for (const auto& [tensor, loan] : by_tensor) {
    loan->tensor = const_cast<DLManagedTensorVersioned*>(tensor);
  }
}

}  // namespace aoti::runner
