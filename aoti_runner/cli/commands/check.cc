#include "aoti_runner/cli/commands/check.h"

#include <aoti/check.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>
#include <string>
#include <vector>

#include "aoti_runner/cli/commands/abi.h"
#include "aoti_runner/cli/commands/load.h"
#include "aoti_runner/cli/reports/junit.h"
#include "aoti_runner/cli/reports/terminal.h"
#include "base/fail.h"
#include "formats/tensors/file.h"

namespace aoti::cli {
namespace {

using Json = nlohmann::ordered_json;

bool IsOk(const Json& report) { return report.at("ok").get<bool>(); }

std::string Verdict(const Json& report) {
  const size_t count = report.at("findings").size();
  return IsOk(report) ? "ok"
                      : Concat("will not load (", count, count == 1 ? " finding)" : " findings)");
}

// Indents every line, so that no text from a model can pass for a verdict.
std::string Indent(const std::string& text, const char* indent) {
  std::string indented;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) indented += Concat(indent, line, '\n');
  return indented;
}

std::string Findings(const Json& report) {
  std::string text;
  for (const Json& finding : report.at("findings")) {
    const auto field = [&finding](const char* key) { return finding.at(key).get<std::string>(); };
    text += Indent(Concat('[', field("kind"), "] ", field("message")), "  ");
    text += Indent("remedy: " + field("remedy"), "    ");
  }
  for (const Json& note : report.at("notes")) {
    text += Indent("note: " + note.get<std::string>(), "  ");
  }
  return text;
}

}  // namespace

ExitCode Execute(const CheckCommand& command) {
  if (!command.junit_path.empty()) io::CheckReplaceable(command.junit_path);
  const Ops ops = LoadOps(command.model);
  LoadOptions options = command.model.load;
  options.ops = ops.get();

  Json reports = Json::array();
  try {
    const std::string manifest =
        command.manifest_path.empty() ? "" : ReadManifest(command.manifest_path);
    for (const std::string& path : command.paths) {
      reports.push_back(Json::parse(Check(path, options, manifest)));
    }
  } catch (const Error& error) {
    // Whatever is wrong with a model is a finding, so the arguments are at fault.
    PrintError(error.what());
    return ExitCode::kUsage;
  }

  std::string text;
  std::vector<TestCase> cases;
  for (size_t i = 0; i < reports.size(); ++i) {
    const Json& report = reports.at(i);
    text += Concat(Printable(command.paths[i]), ": ", Verdict(report), '\n', Findings(report));
    cases.push_back({.name = command.paths[i],
                     .failure = IsOk(report) ? "" : Verdict(report),
                     .details = Findings(report)});
  }
  const bool all_ok = std::all_of(reports.begin(), reports.end(), IsOk);
  if (!command.junit_path.empty()) {
    io::ReplaceFile(command.junit_path, FormatJUnit("aoti check", cases));
  }
  Print(command.json ? Json{{"ok", all_ok}, {"models", reports}}.dump(2, ' ', /*ensure_ascii=*/true)
                     : text);
  return all_ok ? ExitCode::kSuccess : ExitCode::kFailure;
}

}  // namespace aoti::cli
