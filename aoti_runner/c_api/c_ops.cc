// <aoti/c/ops.h> and <aoti/c/replay.h>, over proxy::OpRegistry.

#include <utility>
#include <vector>

#include "aoti_runner/c_api/c_error.h"
#include "aoti_runner/c_api/replay.h"
#include "aoti_runner/options/ops_handle.h"
#include "aoti_runner/options/options.h"
#include "proxy_executor/bridge/bridge.h"
#include "proxy_executor/libraries/op_library.h"
#include "proxy_executor/plans/op_stub.h"
#include "proxy_executor/plans/op_usage.h"
#include "proxy_executor/registry/op_call.h"

using aoti::runner::CatchErrors;
using aoti::runner::Required;
using aoti::runner::TextOrEmpty;

AotiError* aoti_ops_create(AotiOps** ops) {
  return CatchErrors("", [&] {
    *Required(ops, "ops") = nullptr;
    *ops = new AotiOps;
  });
}

void aoti_ops_release(AotiOps* ops) { delete ops; }

AotiError* aoti_ops_load_library(AotiOps* ops, const char* path) {
  return CatchErrors(TextOrEmpty(path), [&] {
    aoti::proxy::LoadOpLibrary(Required(path, "path"), Required(ops, "ops")->registry);
  });
}

AotiError* aoti_ops_use_libtorch(AotiOps* ops, const char* folder) {
  return CatchErrors(TextOrEmpty(folder), [&] {
    aoti::proxy::OpRegistry& registry = Required(ops, "ops")->registry;
    registry.SetBridge(&aoti::proxy::bridge::OpenBridge(Required(folder, "folder")));
  });
}

AotiError* aoti_ops_define(AotiOps* ops, const AotiOpDefinition* definition) {
  return CatchErrors("", [&] {
    aoti::proxy::Op op = aoti::proxy::MakeOp(*Required(definition, "definition"));
    Required(ops, "ops")->registry.Add(std::move(op));
  });
}

AotiError* aoti_ops_write_stubs(const char* path, const AotiLoadOptions* options, char** source) {
  return CatchErrors(TextOrEmpty(path), [&] {
    *Required(source, "source") = nullptr;
    const aoti::runner::LoadSettings settings = aoti::runner::ReadOptions(options);
    const aoti::formats::CompiledModel model =
        aoti::runner::ReadModel(aoti::formats::Package::Open(Required(path, "path")), settings);
    if (model.node_coverage == aoti::formats::NodeCoverage::kNoFile) {
      aoti::Fail(aoti::ErrorCode::kNotFound,
                 "the model's node file is missing; name it with --nodes or the load options");
    }
    std::vector<aoti::schemas::OpSchema> missing;
    for (aoti::proxy::OpUsage& usage : aoti::proxy::CheckOps(model.op_calls(), settings.ops)) {
      if (usage.status == aoti::proxy::OpStatus::kMissing)
        missing.push_back(std::move(usage.schema));
    }
    *source = aoti::runner::NewCString(aoti::proxy::PluginSkeleton(missing));
  });
}

AotiError* aoti_replay(const char* path, const AotiReplayOptions* options, char** json) {
  return CatchErrors(TextOrEmpty(path), [&] {
    *Required(json, "json") = nullptr;
    *json = aoti::runner::NewCString(
        aoti::runner::Replay(Required(path, "path"), aoti::runner::ReadOptions(options)));
  });
}

AotiError* aoti_ops_keep_argument(const DLManagedTensorVersioned* argument,
                                  DLManagedTensorVersioned** kept) {
  return aoti::runner::CatchErrors("", [&] {
    *aoti::runner::Required(kept, "kept") = nullptr;
    *kept = aoti::proxy::KeepArgument(*aoti::runner::Required(argument, "argument"));
  });
}
