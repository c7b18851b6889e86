// Reads and prints the values of an event.
#pragma once

#include <aoti/c/observe.h>
#include <aoti/span.h>
#include <aoti/tensor.h>

#include <cstddef>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace aoti::observe {

// A tensor, and where among a list of values it was found.
struct PlacedTensor {
  // "1", or within a list "1.0".
  std::string Place() const;

  TensorView tensor;
  size_t index;
  std::optional<size_t> item;
};

std::vector<PlacedTensor> FindTensors(Span<AotiValue> values);
std::vector<PlacedTensor> ArgumentTensors(const AotiOpEvent& op);
std::vector<PlacedTensor> ResultTensors(const AotiOpEvent& op);
// Those arguments that the op may write to.
std::vector<PlacedTensor> WrittenTensors(const AotiOpEvent& op);

// The tensor where the host can read it: a view of it, or a copy once its GPU has finished.
Tensor OnHost(const TensorView& tensor);

// A copy of some values, in which each tensor is OnHost.
class HostValues {
 public:
  explicit HostValues(Span<AotiValue> values) : values_(Convert(values)) {}

  std::span<const AotiValue> get() const { return values_; }

 private:
  std::vector<AotiValue> Convert(Span<AotiValue> values);

  std::deque<Tensor> tensors_;
  std::deque<DLManagedTensorVersioned> descriptions_;
  std::deque<std::vector<AotiValue>> lists_;
  std::vector<AotiValue> values_;
};

// "float32[8, 10] cpu strides=[10, 1]".
std::string TensorText(const TensorView& tensor);

// As in Python, with a tensor as above, and "!" after one that may be written to.
std::string ValueText(const AotiValue& value);

// "x=float32[4] cpu strides=[1], alpha=2.0", with the names that the op has.
std::string ArgumentsText(const AotiOpEvent& op);

// "demo::scale (node buf3)", or "addmm".
std::string OpText(const AotiOpEvent& op);

}  // namespace aoti::observe
