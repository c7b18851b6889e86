#include "aoti_runner/call_inputs.h"

#include <algorithm>
#include <cstring>

#include "aoti_shim/core/device_backend.h"
#include "aoti_shim/core/dlpack.h"
#include "aoti_shim/core/strided_loop.h"
#include "schemas/fail.h"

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

// For a GPU this waits, so it is only for strides that repeat elements.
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

CallInputs::CallInputs(const schemas::Signature* signature, Device device, PermutedInputs permuted)
    : signature_(signature),
      device_(device),
      permuted_(permuted),
      expected_strides_(signature != nullptr ? signature->total_rank() : 0),
      symbols_(signature != nullptr ? signature->num_symbols() : 0) {}

void CallInputs::Bind(DLPackInputs inputs, std::span<const std::string> names) {
  names_ = names;
  inputs_.resize(names.size());
  shapes_.resize(names.size());
  if (inputs.size() != inputs_.size()) {
    Fail(kInvalid, "expected ", inputs_.size(), inputs_.size() == 1 ? " input (" : " inputs (",
         Join(names_), "), got ", inputs.size());
  }
  for (size_t i = 0; i < inputs.size(); ++i) Borrow(i, inputs[i]);

  if (signature_ == nullptr) return PassWithoutSignature();
  signature_->Check(shapes_, expected_strides_, symbols_);
  const int64_t* strides = expected_strides_.data();
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const size_t rank = shapes_[i].sizes.size();
    Pass(i, {strides, rank});
    strides += rank;
  }
}

void CallInputs::PassWithoutSignature() {
  const auto stays_permuted = [&](const Input& input) {
    const Tensor& given = input.given;
    return permuted_ != PermutedInputs::kCopy && shim::IsAddressable(given) &&
           !given.is_contiguous() && given.is_dense();
  };
  has_doubtful_strides_ =
      permuted_ == PermutedInputs::kTry && std::ranges::any_of(inputs_, stays_permuted);
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const Tensor& given = inputs_[i].given;
    Pass(i, stays_permuted(inputs_[i]) ? shim::Dims(given.strides())
                                       : shim::DenseStrides(given.sizes()));
  }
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
  input.copied = !shim::AreEquivalentStrides(given.sizes(), given.strides(), strides) ||
                 (input.read_only && MayBeWritten(index)) || has_doubtful_strides_;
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

void CallInputs::WriteBack() const {
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const auto& [given, passed, read_only, copied] = inputs_[i];
    if (!copied || read_only || !MayBeWritten(i)) continue;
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
