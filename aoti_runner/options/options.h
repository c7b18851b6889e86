// The C API's size-prefixed options, validated and in C++ types.
#pragma once

#include <aoti/c/model.h>
#include <aoti/c/observe.h>
#include <aoti/c/replay.h>
#include <aoti/c/session.h>
#include <aoti/c/tuning.h>
#include <aoti/device.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "aoti_runner/observe/observation.h"
#include "aoti_shim/core/weight_home.h"
#include "aoti_shim/cuda/interface.h"
#include "aoti_shim/threads/interruption.h"
#include "aoti_shim/tuning/choice.h"
#include "formats/package/compiled_model.h"
#include "proxy_executor/registry/op_registry.h"

struct AotiCancellation {
  std::atomic<bool> is_cancelled = false;
};

namespace aoti::runner {

// Borrows from the caller.
struct WeightUpdate {
  std::span<const AotiWeightValue> values;
  bool ignore_unknown = false;
  bool lend = false;
};

struct LoadSettings {
  // The index of the CUDA device that is asked for, or -1.
  int32_t gpu() const { return device && device->type == DeviceType::kCuda ? device->index : -1; }

  std::optional<std::string> model_name;
  std::optional<Device> device;
  int num_threads = 0;
  bool fallback_checks = true;
  proxy::OpRegistry ops;
  std::optional<formats::Member> nodes;  // May borrow from the options.
  std::optional<uint64_t> seed;
  size_t max_instances = 0;
  std::string tuning_path;
  std::shared_ptr<const ByteSource> tuning;  // That file, or null.
  WeightUpdate weights;
  std::string label;
  observe::Overrides observe;
  shim::cuda::RunOptions cuda;
  bool cuda_graph = false;
  shim::Precision precision = shim::Precision::kExact;
};

struct State;

struct RunSettings {
  void* stream = nullptr;
  int num_threads = 0;
  std::optional<uint64_t> seed;
  shim::tuning::Chooser* chooser = nullptr;     // Takes the place of the model's tuning.
  const AotiObserveOptions* observe = nullptr;  // Not yet validated, as few runs have any.
  AotiTiming* timing = nullptr;
  State* session = nullptr;  // Null outside one.
  shim::Interruption::Triggers stop;
};

struct SessionSettings {
  std::optional<std::string> state_path;
  std::optional<uint64_t> seed;
};

struct TuneSettings {
  std::optional<std::string> output_path;
  double seconds = 5;
  int num_threads = 0;
};

struct ReplaySettings {
  proxy::OpRegistry ops;
  observe::OpFilter filter;
  std::optional<double> rtol;
  std::optional<double> atol;
  int num_threads = 0;
  bool partial = false;
  observe::Overrides observe;
};

// Null means the defaults. Throw kInvalidArgument for a bad value, and
// kUnsupported for an option from a newer version that is not zero.
LoadSettings ReadOptions(const AotiLoadOptions* options);
RunSettings ReadOptions(const AotiRunOptions& given);  // But for its session.
SessionSettings ReadOptions(const AotiSessionOptions* options);
TuneSettings ReadOptions(const AotiTuneOptions* options);
ReplaySettings ReadOptions(const AotiReplayOptions* options);
observe::Overrides ReadOptions(const AotiObserveOptions* options);
observe::ScopeSettings ReadOptions(const AotiScopeOptions* options);
WeightUpdate ReadUpdate(const AotiWeightValue* values, size_t count, uint32_t flags);

// The model of `package` that `settings` select, with the node file that they give.
formats::CompiledModel ReadModel(const formats::Package& package, const LoadSettings& settings);
// All of its models, unless `settings` name one.
std::vector<formats::CompiledModel> ReadModels(const formats::Package& package,
                                               const LoadSettings& settings);

}  // namespace aoti::runner
