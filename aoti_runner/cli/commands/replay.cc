#include "aoti_runner/cli/commands/replay.h"

#include <map>
#include <nlohmann/json.hpp>

#include "aoti_runner/cli/commands/load.h"
#include "aoti_runner/cli/commands/observers.h"
#include "aoti_runner/cli/reports/terminal.h"
#include "base/fail.h"

namespace aoti::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string Line(const Json& call) {
  const auto details = call.at("details").get<std::vector<std::string>>();
  return Concat("run ", call.at("run").dump(), " op ", call.at("index").dump(), ": ",
                call.at("op").get<std::string>(), " (node ", call.at("node").get<std::string>(),
                ") ", call.at("status").get<std::string>(), details.empty() ? "" : ": ",
                Join(details, "; "));
}

}  // namespace

ExitCode Execute(const ReplayCommand& command) {
  const Ops ops = LoadOps(command);
  const Observers observers(command.observers);
  ReplayOptions options = command.replay;
  options.ops = ops.get();
  options.filter = command.observers.filter;
  if (observers.options() != nullptr) options.observe = *observers.options();
  Json report;
  observers.Around([&] { report = Json::parse(Replay(command.path, options)); });

  const Json& calls = report.at("calls");
  std::map<std::string, size_t> counts;
  for (const Json& call : calls) {
    ++counts[call.at("status")];
    if (!command.json) Print(Line(call));
  }
  if (command.json) Print(report.dump(2));
  if (calls.empty()) {
    PrintError(Concat(command.path, " holds no calls",
                      options.filter.empty() ? "" : " that the filter admits"));
    return ExitCode::kFailure;
  }
  const size_t wrong = calls.size() - counts["matches"] - counts["unchecked"];
  if (wrong == 0) {
    if (!command.json) Print(Concat(counts["matches"], " of ", calls.size(), " calls match"));
    return ExitCode::kSuccess;
  }
  PrintError(Concat(wrong, " of ", calls.size(), " calls do not match the recording",
                    counts["missing"] > 0
                        ? "; supply the missing ops with --ops, or leave them out with --filter"
                        : ""));
  return ExitCode::kFailure;
}

}  // namespace aoti::cli
