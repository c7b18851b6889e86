#include "aoti_runner/options.h"

#include <aoti/c/weights.h>

#include <cmath>
#include <span>
#include <string_view>
#include <utility>

#include "aoti_runner/c_ops.h"
#include "aoti_shim/core/device_backend.h"
#include "schemas/fail.h"
#include "schemas/sized_struct.h"

namespace aoti::runner {
namespace {

// OpenMP ends the process when it cannot start a thread.
constexpr int kMaxThreads = 1024;
constexpr size_t kMaxInstances = 4096;

int CheckedThreadCount(int32_t count) {
  if (count < 0 || count > kMaxThreads) {
    Fail(ErrorCode::kInvalidArgument, "num_threads must be between 0 and ", kMaxThreads, ", got ",
         count);
  }
  return count;
}

void CheckFlags(uint32_t flags, uint32_t known) {
  if ((flags & ~known) == 0) return;
  Fail(ErrorCode::kUnsupported, "option flags ", flags & ~known,
       " are unknown to this version of the library");
}

std::optional<uint64_t> SeedOf(const uint64_t* seed) {
  return seed != nullptr ? std::optional(*seed) : std::nullopt;
}

std::optional<schemas::Member> NodeFile(const AotiLoadOptions& options) {
  if (options.nodes_path != nullptr && options.nodes_json != nullptr) {
    Fail(ErrorCode::kInvalidArgument, "give nodes_path or nodes_json, not both");
  }
  if (options.nodes_path != nullptr) {
    return schemas::Member(options.nodes_path, schemas::OpenFile(options.nodes_path));
  }
  if (options.nodes_json == nullptr) return std::nullopt;
  const std::string_view text = options.nodes_json;
  return schemas::Member("nodes_json", schemas::ViewMemory(std::as_bytes(std::span(text))));
}

}  // namespace

LoadSettings ReadOptions(const AotiLoadOptions* options) {
  const AotiLoadOptions given = schemas::ReadSizedStruct(options, "AotiLoadOptions");
  CheckFlags(given.flags, AOTI_LOAD_NO_FALLBACK_CHECKS | AOTI_LOAD_IGNORE_UNKNOWN_WEIGHTS);
  LoadSettings settings;
  if (given.model_name != nullptr) settings.model_name = given.model_name;
  if (given.device != nullptr) settings.device = shim::ParseDevice(given.device);
  settings.num_threads = CheckedThreadCount(given.num_threads);
  settings.fallback_checks = (given.flags & AOTI_LOAD_NO_FALLBACK_CHECKS) == 0;
  if (given.ops != nullptr) settings.ops = given.ops->registry;
  settings.nodes = NodeFile(given);
  settings.seed = SeedOf(given.seed);
  if (given.max_instances > kMaxInstances) {
    Fail(ErrorCode::kInvalidArgument, "max_instances must be between 0 and ", kMaxInstances,
         ", got ", given.max_instances);
  }
  settings.max_instances = given.max_instances;
  if (given.tuning_path != nullptr) {
    settings.tuning_path = given.tuning_path;
    settings.tuning = schemas::OpenFile(given.tuning_path);
  }
  settings.weights = ReadUpdate(given.weights, given.num_weights, 0);
  settings.weights.ignore_unknown = (given.flags & AOTI_LOAD_IGNORE_UNKNOWN_WEIGHTS) != 0;
  return settings;
}

RunSettings ReadOptions(const AotiRunOptions* options) {
  const AotiRunOptions given = schemas::ReadSizedStruct(options, "AotiRunOptions");
  CheckFlags(given.flags, 0);
  return {given.stream, CheckedThreadCount(given.num_threads), SeedOf(given.seed)};
}

TuneSettings ReadOptions(const AotiTuneOptions* options) {
  const AotiTuneOptions given = schemas::ReadSizedStruct(options, "AotiTuneOptions");
  CheckFlags(given.flags, 0);
  if (!std::isfinite(given.seconds) || given.seconds < 0) {
    Fail(ErrorCode::kInvalidArgument, "seconds must be finite and at least 0, got ", given.seconds);
  }
  TuneSettings settings;
  if (given.output_path != nullptr) settings.output_path = given.output_path;
  if (given.seconds > 0) settings.seconds = given.seconds;
  settings.num_threads = CheckedThreadCount(given.num_threads);
  return settings;
}

WeightUpdate ReadUpdate(const AotiWeightValue* values, size_t count, uint32_t flags) {
  CheckFlags(flags, AOTI_UPDATE_IGNORE_UNKNOWN);
  if (values == nullptr && count > 0) {
    Fail(ErrorCode::kInvalidArgument, "the array of ", count, " weights is null");
  }
  return {{values, count}, (flags & AOTI_UPDATE_IGNORE_UNKNOWN) != 0};
}

schemas::CompiledModel ReadModel(const schemas::Package& package, const LoadSettings& settings) {
  schemas::ModelFiles files = package.Select(settings.model_name);
  if (settings.nodes) files.nodes = settings.nodes;
  return schemas::CompiledModel(std::move(files));
}

}  // namespace aoti::runner
