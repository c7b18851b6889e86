#include "aoti_runner/c_api/replay.h"

#include <aoti/tensor.h>

#include <nlohmann/json.hpp>
#include <optional>
#include <vector>

#include "aoti_runner/observe/observed_run.h"
#include "aoti_runner/observe/values.h"
#include "aoti_shim/core/dlpack.h"
#include "aoti_shim/threads/parallel.h"
#include "base/fail.h"
#include "base/pipe_source.h"
#include "formats/tensors/compare.h"
#include "formats/tensors/text.h"
#include "proxy_executor/plans/argument_plan.h"
#include "proxy_executor/plans/argument_type.h"
#include "proxy_executor/plans/watched_call.h"
#include "schemas/recording.h"

namespace aoti::runner {
namespace {

using Json = nlohmann::ordered_json;
using Kind = schemas::fb::ArgumentKind;
using schemas::RecordedCall;
using schemas::StoredTensor;

struct Verdict {
  const char* status;
  std::vector<std::string> details;
};

// The WatchedCall has the results, and there is no model to hand them to.
class LoneCall final : public proxy::OpCall {
 public:
  using OpCall::OpCall;

 private:
  void OnNone(size_t /*result*/) override {}
  void OnInt(size_t /*result*/, int64_t /*value*/) override {}
  void OnList(size_t /*result*/, size_t /*length*/) override {}
  void OnTensor(size_t /*result*/, size_t /*element*/, shim::Tensor /*tensor*/) override {}
};

// What a model's code would pass for the node.
std::vector<int64_t> IntsOf(const schemas::fb::Node& node) {
  std::vector<int64_t> ints;
  for (const schemas::fb::Argument* input : *node.inputs()) {
    const std::optional<schemas::OpType> type = proxy::TypeOf(*input);
    if (!type || type->base != schemas::BaseType::kInt) continue;
    ints.insert(ints.end(), input->ints()->begin(), input->ints()->end());
  }
  return ints;
}

// All that comparing two results takes but their tensors: "None", "3", "a tensor", "2 tensors".
std::string Outline(const schemas::fb::Argument& result) {
  if (result.kind() == Kind::kInt) return Concat(result.ints()->Get(0));
  if (result.kind() == Kind::kTensors) return Concat(result.tensors()->size(), " tensors");
  return result.kind() == Kind::kTensor ? "a tensor" : "None";
}

std::string Outline(const AotiValue& result) {
  if (result.kind == AOTI_VALUE_LIST) return Concat(result.size, " tensors");
  return result.kind == AOTI_VALUE_TENSOR ? "a tensor" : observe::ValueText(result);
}

std::string Outline(const auto& results, const auto& outline_of) {
  std::vector<std::string> parts;
  parts.reserve(results.size());
  for (const auto& result : results) parts.push_back(outline_of(result));
  return Concat('(', Join(parts), ')');
}

class Replayer {
 public:
  Replayer(const ByteSource& file, const ReplaySettings& settings, const observe::ObservedRun& run)
      : file_(file), settings_(settings), run_(run) {}

  // Throws only if the recording is damaged or an observer fails.
  Verdict Replay(const RecordedCall& recorded) const {
    const proxy::Op* op = settings_.ops.Find(proxy::Text(recorded.node->target()));
    if (op == nullptr) return {"missing", {"no library supplies this op"}};
    std::vector<shim::Tensor> tensors;
    tensors.reserve(recorded.tensors.size());
    std::vector<AtenTensorHandle> handles;
    handles.reserve(recorded.tensors.size());
    for (const StoredTensor& stored : recorded.tensors) {
      handles.push_back(reinterpret_cast<AtenTensorHandle>(&tensors.emplace_back(Load(stored))));
    }

    const std::string node = recorded.node->name()->str();
    const proxy::OpEnvironment environment{&settings_.ops};
    LoneCall call(*op, environment);
    std::optional<proxy::ArgumentPlan> plan;
    std::vector<int64_t> ints;
    std::vector<AotiValue> values;
    std::vector<DLManagedTensorVersioned> descriptions(handles.size());
    std::optional<proxy::WatchedCall> watched;
    try {
      plan.emplace(*recorded.node, op->schema);
      ints = IntsOf(*recorded.node);
      if (ints.size() != plan->num_ints() || handles.size() != plan->num_tensors()) {
        Fail(ErrorCode::kBadFormat, "its recorded values do not fit its arguments");
      }
      values.resize(plan->num_values());
      watched.emplace(
          call, node, plan->names(),
          plan->Fill(ints.data(), false, handles.data(), values.data(), descriptions.data()));
      shim::OpWatcher* watcher = shim::OpWatcher::Current();
      watcher != nullptr ? watcher->Watch(*watched) : watched->Run();
    } catch (const Error& error) {
      if (run_.has_observer_failed()) throw;
      return {"failed", {error.what()}};
    }
    return Judge(recorded, *watched);
  }

 private:
  shim::Tensor Load(const StoredTensor& stored) const {
    const shim::Storage storage = shim::Storage::AllocateOnHost(stored.bytes);
    stored.Read(file_, {storage.data(), stored.bytes});
    return {storage, stored.dtype, stored.sizes, stored.strides};
  }

  Verdict Judge(const RecordedCall& recorded, proxy::WatchedCall& call) const {
    if (!recorded.outcome) return {"unchecked", {"the recording ends before this call did"}};
    const schemas::RecordedOutcome& outcome = *recorded.outcome;
    if (outcome.error) return {"unchecked", {"the recorded call failed: " + *outcome.error}};

    const std::string expected =
        Outline(outcome.results, [](const auto* r) { return Outline(*r); });
    const std::string actual = Outline(call.Results(), [](const auto& r) { return Outline(r); });
    if (expected != actual) return {"differs", {Concat("expected ", expected, ", got ", actual)}};

    Verdict verdict{"matches"};
    const auto compare = [&](const std::string& what, const TensorView& tensor,
                             const StoredTensor& stored) {
      const shim::Tensor wanted = Load(stored);
      const io::Tolerance usual = io::DefaultTolerance(wanted.dtype());
      const io::Comparison comparison =
          io::Compare(tensor, TensorView(shim::DescribeAsDLPack(wanted)),
                      {settings_.rtol.value_or(usual.rtol), settings_.atol.value_or(usual.atol)});
      if (!comparison.matches) {
        verdict.status = "differs";
        verdict.details.push_back(Concat(what, ": ", comparison.description));
      } else if (!shim::AreEquivalentStrides(wanted.sizes(), wanted.strides(), tensor.strides())) {
        // A model that does not record the strides it expects would misread such a result.
        verdict.status = "differs";
        verdict.details.push_back(Concat(what, ": the values match, but expected strides=[",
                                         Join(wanted.strides()), "], got [", Join(tensor.strides()),
                                         ']'));
      }
    };
    const std::vector<observe::PlacedTensor> results = observe::FindTensors(call.Results());
    for (size_t i = 0; i < results.size(); ++i) {
      compare("result " + results[i].Place(), results[i].tensor, outcome.result_tensors[i]);
    }
    const std::vector<observe::PlacedTensor> places = observe::FindTensors(call.Arguments());
    for (size_t i = 0; i < outcome.written.size(); ++i) {
      const observe::PlacedTensor& argument = places[outcome.written[i]];
      compare(Concat("argument ", argument.Place(), " (", call.argument_names[argument.index], ')'),
              argument.tensor, outcome.written_tensors[i]);
    }
    return verdict;
  }

  const ByteSource& file_;
  const ReplaySettings& settings_;
  const observe::ObservedRun& run_;
};

Json ToJson(const RecordedCall& call, const Verdict& verdict) {
  Json json;
  json["op"] = io::Printable(proxy::Text(call.node->target()));
  json["node"] = io::Printable(proxy::Text(call.node->name()));
  json["run"] = call.id.run;
  json["index"] = call.id.index;
  json["status"] = verdict.status;
  json["details"] = Json::array();
  for (const std::string& detail : verdict.details)
    json["details"].push_back(io::Printable(detail));
  return json;
}

}  // namespace

std::string Replay(const std::string& path, const ReplaySettings& settings) {
  const std::shared_ptr<const ByteSource> file = OpenFileOrPipe(path);
  const schemas::Recording recording = schemas::ReadRecording(*file);
  if (!recording.is_complete && !settings.partial) {
    Fail(ErrorCode::kBadFormat,
         "it is truncated or damaged, or the process that wrote it died; "
         "--partial replays the ",
         recording.calls.size(), " whole calls at its start");
  }

  observe::Observation observation = observe::Observation::FromEnvironment(settings.observe);
  observation.ApplyScopes();
  observation.Apply(settings.observe);
  const shim::ThreadCountScope threads(settings.num_threads != 0 ? settings.num_threads
                                                                 : observe::ScopedThreadCount());
  observe::ObservedRun run(observation, path, nullptr);
  const Replayer replayer(*file, settings, run);
  Json report;
  report["complete"] = recording.is_complete;
  report["calls"] = Json::array();
  const auto replay_all = [&](shim::tuning::Chooser* chooser) {
    const shim::tuning::Chooser::Scope choosing(chooser);
    for (const RecordedCall& call : recording.calls) {
      if (!settings.filter.Admits(call.node->target()->c_str())) continue;
      report["calls"].push_back(ToJson(call, replayer.Replay(call)));
    }
  };
  run.Observe(replay_all, {});
  return report.dump(2);
}

}  // namespace aoti::runner
