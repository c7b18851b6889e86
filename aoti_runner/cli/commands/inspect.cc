#include "aoti_runner/cli/commands/inspect.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "aoti_runner/cli/commands/load.h"
#include "aoti_runner/cli/reports/terminal.h"
#include "base/fail.h"

namespace aoti::cli {
namespace {

using Json = nlohmann::ordered_json;

constexpr size_t kWeightsShown = 10;

std::string Text(const Json& value) {
  return value.is_null() ? "unknown" : value.get<std::string>();
}

std::string Section(const std::string& title, const Table& rows) {
  return rows.empty() ? "" : Concat('\n', title, '\n', FormatTable(rows, "  "));
}

std::string Overview(const Json& report) {
  Table rows = {{"path", Text(report.at("path"))}, {"model", Text(report.at("model"))}};
  const auto models = report.at("models").get<std::vector<std::string>>();
  if (models.size() > 1) rows.push_back({"models", Join(models)});
  rows.push_back({"device", Text(report.at("device"))});
  if (const Json& capability = report.at("compute_capability"); !capability.is_null()) {
    rows.push_back({"compiled on", "sm_" + Text(capability)});
  }
  rows.push_back({"machine", Text(report.at("machine"))});
  rows.push_back({"instruction set", Text(report.at("instruction_set"))});
  if (const Json& reason = report.at("signature").at("incomplete_reason"); !reason.is_null()) {
    rows.push_back({"signature", Text(reason)});
  }
  return FormatTable(rows);
}

std::string Signature(const Json& signature, const Json& device) {
  Table inputs;
  for (const Json& input : signature.at("inputs")) {
    inputs.push_back({Concat(inputs.size()), Text(input.at("name")),
                      Text(input.at("type")) +
                          (input.at("device") == device ? "" : " on " + Text(input.at("device"))),
                      input.at("may_be_written").get<bool>() ? "may be written" : ""});
  }
  Table outputs;
  for (const Json& output : signature.at("outputs")) {
    const Json& type = output.at("type");
    outputs.push_back(
        {Concat(outputs.size()), Text(output.at("name")), type.is_null() ? "" : Text(type)});
  }
  return Section("Inputs", inputs) + Section("Outputs", outputs);
}

std::string DescribeStorage(const std::string& storage) {
  if (storage == "library") return "in the library";
  if (storage == "appended") return "appended to the library";
  if (storage == "blob") return "in a blob";
  if (storage == "files") return "in files that the package's models share";
  return storage == "absent" ? "not in the package (give them with run --weights FILE)" : storage;
}

std::string Weights(const Json& weights, bool show_all) {
  const Json& tensors = weights.at("tensors");
  const auto bytes = weights.at("bytes").get<uint64_t>();
  if (tensors.empty() && bytes == 0) return "";
  Table rows;
  uint64_t state_bytes = 0;
  for (const Json& tensor : tensors) {
    const bool is_state = tensor.at("state");
    if (is_state) state_bytes += tensor.at("bytes").get<uint64_t>();
    if (!show_all && rows.size() == kWeightsShown) continue;
    rows.push_back(
        {Text(tensor.at("name")),
         Concat(Text(tensor.at("dtype")), tensor.at("shape").get<std::vector<int64_t>>()),
         FormatBytes(tensor.at("bytes").get<uint64_t>()), is_state ? "state" : ""});
  }
  const size_t hidden = tensors.size() - rows.size();
  return Concat(
      "\nWeights: ", FormatBytes(bytes), ", ", DescribeStorage(Text(weights.at("storage"))),
      weights.at("mutable").get<bool>() ? ", may be written" : "",
      state_bytes > 0 ? Concat("; ", FormatBytes(state_bytes), " of them are state\n") : "\n",
      FormatTable(rows, "  "),
      hidden == 0 ? "" : Concat("  and ", hidden, " more; --weights lists them all\n"));
}

std::string Operators(const Json& names) {
  Table rows;
  for (const Json& name : names) rows.push_back({Text(name)});
  return Section("Operators", rows);
}

std::string CustomOps(const Json& ops) {
  Table rows;
  for (const Json& op : ops) {
    const auto calls = op.at("calls").get<uint64_t>();
    rows.push_back({Text(op.at("status")), Concat(calls, calls == 1 ? " call" : " calls"),
                    Text(op.at("name")) + Text(op.at("schema"))});
  }
  return Section("Custom operators", rows);
}

// The overview has PyTorch's own entries.
std::string Metadata(const Json& metadata) {
  constexpr auto kShown =
      std::to_array<std::string_view>({"AOTI_COMPUTE_CAPABILITY", "AOTI_CPU_ISA", "AOTI_DEVICE_KEY",
                                       "AOTI_MACHINE", "AOTI_PLATFORM"});
  Table rows;
  for (const auto& [key, value] : metadata.items()) {
    if (std::ranges::count(kShown, key) == 0) rows.push_back({key, Text(value)});
  }
  return Section("Metadata", rows);
}

std::string Files(const Json& files) {
  Table rows;
  for (const Json& file : files) {
    rows.push_back({Text(file.at("name")), FormatBytes(file.at("bytes").get<uint64_t>())});
  }
  return Section("Extra files", rows);
}

// One row for each line, as a message that lists several things has several.
void AddLines(Table& rows, const std::string& text) {
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) rows.push_back({line});
}

std::string Problems(const Json& problems) {
  Table rows;
  for (const Json& problem : problems) {
    AddLines(rows, Text(problem.at("message")));
    const Json& remedy = problem.at("remedy");
    if (remedy.is_string() && !Text(remedy).empty()) AddLines(rows, "  remedy: " + Text(remedy));
  }
  return Section("This model cannot load here", rows);
}

std::string Describe(const Json& model, bool all_weights) {
  return Concat(Overview(model), Signature(model.at("signature"), model.at("device")),
                Weights(model.at("weights"), all_weights), Operators(model.at("operators")),
                CustomOps(model.at("custom_ops")), Metadata(model.at("metadata")),
                Problems(model.at("problems")));
}

}  // namespace

ExitCode Execute(const InspectCommand& command) {
  const Json report = Json::parse(WithOps(command.model, Inspect));
  if (command.json) {
    Print(report.dump(2, ' ', /*ensure_ascii=*/true));
    return ExitCode::kSuccess;
  }
  std::vector<std::string> texts;
  for (const Json& model : report.value("all_models", Json::array({report}))) {
    texts.push_back(Describe(model, command.all_weights));
  }
  Table unshared;
  for (const Json& problem : report.value("sharing_problems", Json::array())) {
    unshared.push_back({Text(problem)});
  }
  Print(Join(texts, "\n") + Files(report.at("files")) +
        Section("These models cannot be loaded together", unshared));
  return ExitCode::kSuccess;
}

}  // namespace aoti::cli
