#include "aoti_runner/inputs/call_inputs.h"

#include <algorithm>
#include <cstring>

#include "aoti_runner/inputs/overlap.h"
#include "aoti_shim/core/device_backend.h"
#include "aoti_shim/core/dlpack.h"
#include "aoti_shim/core/strided_loop.h"
#include "base/fail.h"

namespace aoti::runner {
namespace {

using shim::Tensor;

constexpr ErrorCode kInvalid = ErrorCode::kInvalidArgument;

bool IsOnGpu(const Tensor& tensor) { return shim::IsGpu(tensor.device()); }

Tensor HostCopy(const Tensor& tensor) {
  Tensor copy = Tensor::Empty(tensor.dtype(), tensor.sizes());
  shim::CopyElements(copy, tensor);
  return copy;
}

// Triton's kernels assume 16 bytes. The model would copy an input that has less, and lose its
// writes to it.
bool IsUsable(const Tensor& tensor) {
  return shim::IsAddressable(tensor) &&
         (!IsOnGpu(tensor) || reinterpret_cast<uintptr_t>(tensor.data()) % 16 == 0);
}

// For a GPU this waits, so it is kept off the usual path.
bool HaveSameBytes(const Tensor& a, const Tensor& b) {
  if (IsOnGpu(a)) return HaveSameBytes(HostCopy(a), HostCopy(b));
  bool same = true;
  shim::ForEachRow({&a, &b}, shim::kInOrder, [&](const shim::Row& row) {
    const bool packed = row.step[0] == a.element_size() && row.step[1] == a.element_size();
    const int64_t chunk = packed ? row.count : 1;
    for (int64_t i = 0; same && i < row.count; i += chunk) {
      same = std::memcmp(&row.At<char>(0, i), &row.At<char>(1, i), chunk * a.element_size()) == 0;
    }
  });
  return same;
}

}  // namespace

CallInputs::CallInputs(const formats::Signature* signature, const formats::bounds::SizeRules& rules,
                       Device device, PermutedInputs permuted)
    : signature_(signature),
      rules_(rules),
      device_(device),
      permuted_(permuted),
      expected_strides_(signature != nullptr ? signature->total_rank() : 0),
      symbols_(signature != nullptr ? signature->num_symbols() : 0),
      writes_inputs_(signature == nullptr ||
                     std::ranges::any_of(signature->inputs(), &formats::InputSpec::may_be_written)),
      symbols_give_sizes_(signature != nullptr && signature->StatesEverySize()) {}

void CallInputs::Bind(DLPackInputs inputs, std::span<const std::string> names) {
  names_ = names;
  inputs_.resize(names.size());
  shapes_.resize(names.size());
  if (inputs.size() != inputs_.size()) {
    Fail(kInvalid, "expected ", inputs_.size(), inputs_.size() == 1 ? " input (" : " inputs (",
         Join(names_), "), got ", inputs.size());
  }
  for (size_t i = 0; i < inputs.size(); ++i) Borrow(i, inputs[i]);

  if (signature_ == nullptr) {
    ChooseStridesWithoutSignature();
  } else {
    signature_->Check(shapes_, expected_strides_, symbols_);
    if (!rules_.before_run.empty()) CheckSizes();
  }
  if (writes_inputs_) FindOverlaps();
  const int64_t* strides = expected_strides_.data();
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const size_t rank = shapes_[i].sizes.size();
    Pass(i, {strides, rank});
    strides += rank;
  }
}

void CallInputs::FindOverlaps() {
  for (size_t i = 0; i < inputs_.size(); ++i) {
    inputs_[i].overlaps.reset();
    for (size_t other = 0; MayBeWritten(i) && other < inputs_.size(); ++other) {
      if (other != i && ShareMemory(inputs_[i].given, inputs_[other].given)) {
        inputs_[i].overlaps = other;
        break;
      }
    }
  }
}

void CallInputs::CheckSizes() {
  if (!symbols_give_sizes_) {
    size_key_.clear();
    for (const formats::InputShape& shape : shapes_) {
      size_key_.insert(size_key_.end(), shape.sizes.begin(), shape.sizes.end());
    }
  }
  const std::vector<int64_t>& key = symbols_give_sizes_ ? symbols_ : size_key_;
  if (proved_.Contains(key)) return;
  const auto breach = rules_.FindBreach(*signature_, symbols_, sizes());
  if (breach) formats::bounds::FailBreach(*breach, shapes_, names_);
  proved_.Add(key);
}

bool CallInputs::StaysPermuted(const Input& input) const {
  const Tensor& given = input.given;
  return permuted_ != PermutedInputs::kCopy && shim::IsAddressable(given) &&
         !given.is_contiguous() && given.is_dense();
}

// Sets the strides to pass: with `as_given`, those of each permuted input, and otherwise dense
// ones.
std::optional<formats::bounds::Claims::Breach> CallInputs::CheckUntyped(bool as_given) {
  expected_strides_.clear();
  size_key_.clear();
  for (const Input& input : inputs_) {
    const shim::IntSpan sizes = input.given.sizes();
    const shim::Dims strides = as_given && StaysPermuted(input) ? shim::Dims(input.given.strides())
                                                                : shim::DenseStrides(sizes);
    expected_strides_.insert(expected_strides_.end(), strides.begin(), strides.end());
    size_key_.push_back(std::ssize(sizes));
    size_key_.insert(size_key_.end(), sizes.begin(), sizes.end());
  }
  if (rules_.before_run.empty()) return std::nullopt;
  size_key_.insert(size_key_.end(), expected_strides_.begin(), expected_strides_.end());
  if (proved_.Contains(size_key_)) return std::nullopt;
  const auto breach = rules_.before_run.FindBreach(sizes());
  if (!breach) proved_.Add(size_key_);
  return breach;
}

void CallInputs::ChooseStridesWithoutSignature() {
  for (size_t i = 0; i < rules_.dtypes.size(); ++i) {
    if (const DType dtype = rules_.dtypes[i].value_or(shapes_[i].dtype);
        dtype != shapes_[i].dtype) {
      Fail(kInvalid, Label(i), ": expected ", dtype, ", got ", inputs_[i].given);
    }
  }
  const auto permuted =
      std::ranges::find_if(inputs_, [&](const Input& input) { return StaysPermuted(input); });
  const bool is_open = permuted != inputs_.end();
  has_doubtful_strides_ = permuted_ == PermutedInputs::kTry && is_open;
  bool as_given = true;
  if (permuted_ == PermutedInputs::kDecide && is_open) {
    as_given = CheckUntyped(false).has_value();
    if (!as_given && !CheckUntyped(true)) {
      Fail(kInvalid, Label(permuted - inputs_.begin()),
           ": the package does not show which strides it was compiled for; pass a contiguous "
           "tensor");
    }
  }
  if (const auto breach = CheckUntyped(as_given))
    formats::bounds::FailBreach(*breach, shapes_, names_);
}

void CallInputs::Borrow(size_t index, const DLManagedTensorVersioned* tensor) {
  Input& input = inputs_[index];
  try {
    if (tensor == nullptr) Fail(kInvalid, "it is a null pointer");
    input.given = shim::BorrowFromDLPack(*tensor);
    const Device expected = InputDevice(signature_, index, device_);
    if (input.given.device() != expected) {
      Fail(kInvalid, "expected a tensor on ", expected, ", got one on ", input.given.device());
    }
  } catch (const Error&) {
    RethrowWithContext(Label(index));
  }
  input.read_only = (tensor->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0;
  shapes_[index] = {input.given.dtype(), input.given.sizes()};
}

void CallInputs::Pass(size_t index, shim::IntSpan strides) {
  Input& input = inputs_[index];
  const Tensor& given = input.given;
  // Where the source leaves open whether the model writes to it, a copy will tell.
  const bool is_guarded = (input.read_only || input.overlaps) && MayBeWritten(index);
  if (is_guarded && signature_ != nullptr && signature_->inputs()[index].is_written)
    FailToWrite(index);
  input.copied = !shim::AreEquivalentStrides(given.sizes(), given.strides(), strides) ||
                 is_guarded || has_doubtful_strides_;
  if (!input.copied) {
    input.passed = given.AsStrided(given.sizes(), strides, 0);
    input.copied = !IsUsable(input.passed);
  }
  if (!input.copied) return;

  input.passed = Tensor::EmptyStrided(given.dtype(), given.sizes(), strides, given.device());
  shim::CopyElements(input.passed, given);
  // A model that was compiled for a broadcast input reads one element for many.
  const bool may_repeat =
      IsOnGpu(given) ? shim::HasRepeatedElements(given.sizes(), strides) : !input.passed.is_dense();
  if (may_repeat && !HaveSameBytes(input.passed, given)) {
    Fail(kInvalid, Label(index), ": the model was compiled for strides ", strides,
         ", which cannot hold these values; export it with a contiguous example input");
  }
}

void CallInputs::MakeContiguous() {
  has_doubtful_strides_ = false;
  for (size_t i = 0; i < inputs_.size(); ++i) Pass(i, shim::DenseStrides(inputs_[i].given.sizes()));
}

void CallInputs::NewHandles(std::span<AtenTensorHandle> handles) const {
  for (size_t i = 0; i < inputs_.size(); ++i) handles[i] = shim::NewHandle(inputs_[i].passed);
}

void CallInputs::FailToWrite(size_t index) const {
  const std::optional<size_t> other = inputs_[index].overlaps;
  Fail(kInvalid, Label(index), ": the model writes to this input, but ",
       other ? Concat("it shares memory with ", Label(*other))
             : "it is read-only, or in a form that had to be copied",
       "; pass a writable copy of it");
}

void CallInputs::WriteBack() const {
  if (!writes_inputs_) return;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const auto& [given, passed, read_only, copied, overlaps] = inputs_[i];
    if ((read_only || overlaps) && MayBeWritten(i) && !HaveSameBytes(passed, given)) FailToWrite(i);
  }
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const auto& [given, passed, read_only, copied, overlaps] = inputs_[i];
    if (!copied || read_only || overlaps || !MayBeWritten(i)) continue;
    const bool repeats = shim::HasRepeatedElements(given.sizes(), given.strides());
    if ((repeats || !IsOnGpu(given)) && HaveSameBytes(passed, given)) continue;
    if (repeats) {
      Fail(kInvalid, Label(i), ": the model writes to this input, but with strides ",
           given.strides(), " several of its elements share one address; pass a contiguous tensor");
    }
    shim::CopyElements(given, passed);
  }
}

void CallInputs::Clear() noexcept {
  for (Input& input : inputs_) {
    input.given.Reset();
    input.passed.Reset();
  }
}

bool CallInputs::MayBeWritten(size_t index) const {
  return signature_ == nullptr || signature_->inputs()[index].may_be_written;
}

std::string CallInputs::Label(size_t index) const {
  return Concat("input ", index, " (", names_[index], ")");
}

}  // namespace aoti::runner
