#include "aoti_runner/options/options.h"

#include <aoti/c/weights.h>

#include <cmath>
#include <span>
#include <string_view>
#include <utility>

#include "aoti_runner/options/ops_handle.h"
#include "aoti_shim/adapter/symbol_table.h"
#include "aoti_shim/core/device_backend.h"
#include "base/fail.h"
#include "base/sized_struct.h"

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

std::optional<bool> SwitchOf(int32_t value, std::string_view name) {
  if (value == AOTI_SWITCH_INHERIT) return std::nullopt;
  if (value == AOTI_SWITCH_ON || value == AOTI_SWITCH_OFF) return value == AOTI_SWITCH_ON;
  Fail(ErrorCode::kInvalidArgument, name, " must be an AOTI_SWITCH_* value, got ", value);
}

std::optional<double> ToleranceOf(const double* value, std::string_view name) {
  if (value == nullptr) return std::nullopt;
  if (std::isfinite(*value) && *value >= 0) return *value;
  Fail(ErrorCode::kInvalidArgument, name, " must be finite and at least 0, got ", *value);
}

shim::Precision PrecisionOf(const char* given) {
  const std::string_view name = given != nullptr ? given : "exact";
  if (name == "exact") return shim::Precision::kExact;
  if (name == "bf16") return shim::Precision::kBFloat16;
  if (name == "int8") return shim::Precision::kInt8;
  if (name == "int4") return shim::Precision::kInt4;
  Fail(ErrorCode::kInvalidArgument, "precision must be exact, bf16, int8 or int4, got '", name,
       "'");
}

std::optional<formats::Member> NodeFile(const AotiLoadOptions& options) {
  if (options.nodes_path != nullptr && options.nodes_json != nullptr) {
    Fail(ErrorCode::kInvalidArgument, "give nodes_path or nodes_json, not both");
  }
  if (options.nodes_path != nullptr) {
    return formats::Member(options.nodes_path, OpenFile(options.nodes_path));
  }
  if (options.nodes_json == nullptr) return std::nullopt;
  const std::string_view text = options.nodes_json;
  return formats::Member("nodes_json", ViewMemory(std::as_bytes(std::span(text))));
}

}  // namespace

LoadSettings ReadOptions(const AotiLoadOptions* options) {
  const AotiLoadOptions given = ReadSizedStruct(options, "AotiLoadOptions");
  uint32_t known_flags = 0;
  const auto flag = [&](uint32_t bit) {
    known_flags |= bit;
    return (given.flags & bit) != 0;
  };
  LoadSettings settings;
  if (given.model_name != nullptr) settings.model_name = given.model_name;
  if (given.device != nullptr) settings.device = shim::ParseDevice(given.device);
  settings.num_threads = CheckedThreadCount(given.num_threads);
  settings.fallback_checks = !flag(AOTI_LOAD_NO_FALLBACK_CHECKS);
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
    settings.tuning = OpenFile(given.tuning_path);
  }
  settings.weights = ReadUpdate(given.weights, given.num_weights, 0);
  settings.weights.ignore_unknown = flag(AOTI_LOAD_IGNORE_UNKNOWN_WEIGHTS);
  settings.weights.lend = flag(AOTI_LOAD_LEND_WEIGHTS);
  if (given.label != nullptr) settings.label = given.label;
  settings.observe = ReadOptions(given.observe);
  settings.cuda = {.allow_tf32 = flag(AOTI_LOAD_CUDA_TF32),
                   .share_workspace = flag(AOTI_LOAD_CUDA_SHARED_WORKSPACE)};
  settings.cuda_graph = flag(AOTI_LOAD_CUDA_GRAPH);
  settings.precision = PrecisionOf(given.precision);
  CheckFlags(given.flags, known_flags);
  return settings;
}

RunSettings ReadOptions(const AotiRunOptions& given) {
  CheckFlags(given.flags, 0);
  if (given.timing != nullptr) CheckStructSize(given.timing->struct_size, "AotiTiming");
  if (given.timeout_ns < 0) {
    Fail(ErrorCode::kInvalidArgument, "the timeout must not be negative, got ", given.timeout_ns,
         " ns");
  }
  return {.stream = given.stream,
          .num_threads = CheckedThreadCount(given.num_threads),
          .seed = SeedOf(given.seed),
          .observe = given.observe,
          .timing = given.timing,
          .stop = {given.timeout_ns,
                   given.cancellation != nullptr ? &given.cancellation->is_cancelled : nullptr,
                   given.should_stop, given.should_stop_state}};
}

SessionSettings ReadOptions(const AotiSessionOptions* options) {
  const AotiSessionOptions given = ReadSizedStruct(options, "AotiSessionOptions");
  SessionSettings settings{.seed = SeedOf(given.seed)};
  if (given.state_path != nullptr) settings.state_path = given.state_path;
  return settings;
}

TuneSettings ReadOptions(const AotiTuneOptions* options) {
  const AotiTuneOptions given = ReadSizedStruct(options, "AotiTuneOptions");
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

ReplaySettings ReadOptions(const AotiReplayOptions* options) {
  const AotiReplayOptions given = ReadSizedStruct(options, "AotiReplayOptions");
  CheckFlags(given.flags, AOTI_REPLAY_PARTIAL);
  return {.ops = given.ops != nullptr ? given.ops->registry : proxy::OpRegistry(),
          .filter = observe::OpFilter(given.filter != nullptr ? given.filter : ""),
          .rtol = ToleranceOf(given.rtol, "rtol"),
          .atol = ToleranceOf(given.atol, "atol"),
          .num_threads = CheckedThreadCount(given.num_threads),
          .partial = (given.flags & AOTI_REPLAY_PARTIAL) != 0,
          .observe = ReadOptions(given.observe)};
}

observe::Overrides ReadOptions(const AotiObserveOptions* options) {
  const AotiObserveOptions given = ReadSizedStruct(options, "AotiObserveOptions");
  CheckFlags(given.flags, 0);
  observe::Overrides overrides = {.trace = SwitchOf(given.trace, "trace"),
                                  .check_nan = SwitchOf(given.check_nan, "check_nan"),
                                  .timing = SwitchOf(given.timing, "timing"),
                                  .clock = {given.clock, given.clock_state}};
  for (size_t i = 0; i < given.num_observers; ++i) {
    if (given.observers == nullptr || given.observers[i] == nullptr) {
      Fail(ErrorCode::kInvalidArgument, "observer ", i, " is null");
    }
    overrides.observers.push_back(given.observers[i]->observer);
  }
  return overrides;
}

observe::ScopeSettings ReadOptions(const AotiScopeOptions* options) {
  const AotiScopeOptions given = ReadSizedStruct(options, "AotiScopeOptions");
  CheckFlags(given.flags, 0);
  return {CheckedThreadCount(given.num_threads), ReadOptions(given.observe)};
}

WeightUpdate ReadUpdate(const AotiWeightValue* values, size_t count, uint32_t flags) {
  CheckFlags(flags, AOTI_UPDATE_IGNORE_UNKNOWN | AOTI_UPDATE_LEND);
  if (values == nullptr && count > 0) {
    Fail(ErrorCode::kInvalidArgument, "the array of ", count, " weights is null");
  }
  return {
      {values, count}, (flags & AOTI_UPDATE_IGNORE_UNKNOWN) != 0, (flags & AOTI_UPDATE_LEND) != 0};
}

formats::CompiledModel ReadModel(const formats::Package& package, const LoadSettings& settings) {
  formats::ModelFiles files = package.Select(settings.model_name);
  if (settings.nodes) files.nodes = settings.nodes;
  return formats::CompiledModel(std::move(files), shim::EffectOf);
}

std::vector<formats::CompiledModel> ReadModels(const formats::Package& package,
                                               const LoadSettings& settings) {
  std::vector<formats::CompiledModel> models;
  const std::vector<std::string> names = package.model_names();
  if (settings.model_name || names.size() == 1) {
    models.push_back(ReadModel(package, settings));
    return models;
  }
  if (settings.nodes) {
    Fail(ErrorCode::kInvalidArgument, "a node file is for one model, and the package has several");
  }
  models.reserve(names.size());
  for (const std::string& name : names) {
    try {
      models.emplace_back(package.Select(name), shim::EffectOf);
    } catch (const Error&) {
      RethrowWithContext(Concat("model ", name));
    }
  }
  return models;
}

}  // namespace aoti::runner
