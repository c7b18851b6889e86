#include "triton_backend/scheduling.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "triton_backend/model_types.h"

namespace aoti::triton {
namespace {

// For a model that sets no bound.
constexpr int64_t kDefaultMaxBatch = 64;
constexpr int kDefaultSequences = 1024;
constexpr std::chrono::microseconds kDefaultPatience = std::chrono::seconds(60);
constexpr std::chrono::microseconds kTritonsPatience = std::chrono::seconds(1);

int64_t LargestBatch(const Model& model) {
  int64_t largest = INT64_MAX;
  for (const TensorType& input : InputTypes(model)) {
    if (input.sizes && !input.sizes->empty()) largest = std::min(largest, input.sizes->front().max);
  }
  return largest > INT32_MAX ? kDefaultMaxBatch : largest;
}

}  // namespace

void CompleteScheduling(const Model& model, bool needs_sessions, nlohmann::json& config) {
  if (config.contains("dynamic_batching")) {
    // Once dims are given, whether they have the batch is for their author to say.
    if (config.at("max_batch_size") == 0 && config.at("input").empty() &&
        config.at("output").empty()) {
      config["max_batch_size"] = LargestBatch(model);
    }
  } else if (needs_sessions && !config.contains("sequence_batching")) {
    config["sequence_batching"] = {{"max_sequence_idle_microseconds", kDefaultPatience.count()},
                                   {"oldest", {{"max_candidate_sequences", kDefaultSequences}}}};
  }
}

std::optional<std::chrono::microseconds> SequencePatience(const nlohmann::json& config) {
  if (!config.contains("sequence_batching")) return std::nullopt;
  const uint64_t given =
      config["sequence_batching"].value("max_sequence_idle_microseconds", uint64_t{0});
  // The bound, of some decades, keeps sums of times from overflowing.
  return given == 0 ? kTritonsPatience
                    : std::chrono::microseconds(std::min(given, uint64_t{1} << 50));
}

}  // namespace aoti::triton
