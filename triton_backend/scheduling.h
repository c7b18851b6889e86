// The parts of a configuration that say how requests reach the model.
#pragma once

#include <aoti/model.h>

#include <chrono>
#include <nlohmann/json_fwd.hpp>
#include <optional>

namespace aoti::triton {

// Gives `config` the largest batch if it asks for batching without one, and sequences if the model
// `needs_sessions`. Whether rows are independent is not in a package, so it never adds batching.
void CompleteScheduling(const Model& model, bool needs_sessions, nlohmann::json& config);

// How long Triton keeps an idle sequence, or nothing if `config` has no sequences.
std::optional<std::chrono::microseconds> SequencePatience(const nlohmann::json& config);

}  // namespace aoti::triton
