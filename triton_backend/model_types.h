// What is known of a model's tensors before any request.
#pragma once

#include <aoti/model.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace aoti::triton {

struct SizeRange {
  bool is_fixed() const { return min == max; }

  int64_t min = 0;
  int64_t max = INT64_MAX;
};

// Each part is empty where the package does not show it.
struct TensorType {
  std::string name;
  std::optional<DType> dtype;
  std::optional<std::vector<SizeRange>> sizes;
  bool is_none = false;
};

// As "float32[1..64, 10]".
std::string Describe(const TensorType& type);

std::vector<TensorType> InputTypes(const Model& model);
std::vector<TensorType> OutputTypes(const Model& model);

// Learns each dtype and rank that `outputs` lack from one run on zeros, which leaves no state.
void LearnByRunning(const Model& model, std::vector<TensorType>& outputs);

bool HasState(const Model& model);

}  // namespace aoti::triton
