#pragma once

#include <dlpack/dlpack.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "aoti_runner/inputs/size_check.h"
#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/core/tensor.h"
#include "formats/bounds/size_rules.h"
#include "formats/signature/signature.h"

namespace aoti::runner {

using DLPackInputs = std::span<const DLManagedTensorVersioned* const>;

// Where a model on `device` takes an input. `signature` may be null.
inline Device InputDevice(const formats::Signature* signature, size_t index, Device device) {
  return signature != nullptr && signature->inputs()[index].on_host ? Device() : device;
}

// What becomes of a dense input with permuted strides, where the model has no signature.
enum class PermutedInputs : uint8_t {
  kPass,    // Nothing would notice a wrong layout, so the caller answers for it.
  kTry,     // The model's own checks may refuse it.
  kDecide,  // The size rules tell which of the two layouts it was compiled for, or it is refused.
  kCopy,    // The model takes every input for contiguous.
};

// Turns a caller's tensors into what the compiled code assumes. An input is used
// in place unless its strides or alignment differ, or a write to it would be lost or would
// change another input. Reused from run to run, so it does not allocate.
class CallInputs {
 public:
  // `signature` is null for a model that has none. It and `rules` must outlive this object.
  CallInputs(const formats::Signature* signature, const formats::bounds::SizeRules& rules,
             Device device, PermutedInputs permuted);

  // Validates the inputs against the model's `names`, and borrows both until Clear.
  void Bind(DLPackInputs inputs, std::span<const std::string> names);

  // Whether a permuted input is being tried as it is. The model then has copies of all its inputs.
  bool has_doubtful_strides() const { return has_doubtful_strides_; }

  // Binds the same inputs anew, as contiguous ones.
  void MakeContiguous();

  size_t size() const { return inputs_.size(); }

  // The values of the signature's symbols for the bound inputs.
  std::span<const int64_t> symbols() const { return symbols_; }

  formats::bounds::CallSizes sizes() const { return {shapes_, expected_strides_, {}}; }

  // What the model is to get, once they are bound.
  const shim::Tensor& passed(size_t index) const { return inputs_[index].passed; }
  bool MayBeWritten(size_t index) const;

  // Writes a new handle for each input.
  void NewHandles(std::span<AtenTensorHandle> handles) const;

  // Carries the model's writes to a copy back to the caller's tensor.
  void WriteBack() const;

  void Clear() noexcept;

 private:
  struct Input {
    shim::Tensor given;
    shim::Tensor passed;
    bool read_only = false;
    bool copied = false;
    std::optional<size_t> overlaps;  // Another input, if this one may be written.
  };

  void Borrow(size_t index, const DLManagedTensorVersioned* tensor);
  void FindOverlaps();
  void CheckSizes();
  void ChooseStridesWithoutSignature();
  bool StaysPermuted(const Input& input) const;
  std::optional<formats::bounds::Claims::Breach> CheckUntyped(bool as_given);
  [[noreturn]] void FailToWrite(size_t index) const;
  void Pass(size_t index, shim::IntSpan strides);
  std::string Label(size_t index) const;

  const formats::Signature* signature_;
  const formats::bounds::SizeRules& rules_;
  ProvedSizes proved_;
  Device device_;
  PermutedInputs permuted_;
  bool has_doubtful_strides_ = false;
  std::span<const std::string> names_;
  std::vector<Input> inputs_;
  std::vector<formats::InputShape> shapes_;
  std::vector<int64_t> expected_strides_;
  std::vector<int64_t> symbols_;
  std::vector<int64_t> size_key_;
  bool writes_inputs_;
  bool symbols_give_sizes_;
};

}  // namespace aoti::runner
