#include "aoti_runner/cli/commands/tune.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <limits>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "aoti_runner/cli/commands/load.h"
#include "aoti_runner/cli/inputs/inputs.h"
#include "aoti_runner/cli/reports/terminal.h"
#include "base/fail.h"
#include "formats/tensors/elements.h"

namespace aoti::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string Text(const Json& value) { return value.get<std::string>(); }

std::string Counted(int64_t count, const char* noun) {
  return Concat(count, ' ', noun, count == 1 ? "" : "s");
}

std::string Marks(const Json& site, const Json& candidate) {
  std::vector<std::string> marks;
  for (const char* mark : {"default", "winner"}) {
    if (site.at(mark) == candidate.at("name")) marks.emplace_back(mark);
  }
  if (const Json& error = candidate.at("error"); !error.is_null()) {
    marks.push_back("failed: " + Text(error));
  }
  return Join(marks);
}

std::string SiteTable(const Json& site) {
  double best = std::numeric_limits<double>::infinity();
  for (const Json& candidate : site.at("candidates")) {
    const Json& seconds = candidate.at("seconds");
    if (!seconds.is_null()) best = std::min(best, seconds.get<double>());
  }
  Table rows = {{"candidate", "description", "time", "share of best"}};
  for (const Json& candidate : site.at("candidates")) {
    std::string time = "-";
    std::string share = "-";
    if (const Json& measured = candidate.at("seconds"); !measured.is_null()) {
      const auto seconds = measured.get<double>();
      time = FormatSeconds(seconds);
      share = Concat(seconds > best ? std::lround(100 * best / seconds) : 100, '%');
    }
    rows.push_back({Text(candidate.at("name")), Text(candidate.at("description")), time, share,
                    Marks(site, candidate)});
  }
  return Concat(Text(site.at("op")), ' ', Text(site.at("label")), ": ",
                Counted(site.at("calls").get<int64_t>(), "call"), " a run, on ",
                Counted(site.at("threads").get<int64_t>(), "thread"), '\n', FormatTable(rows, "  "),
                '\n');
}

std::string Verdict(const Json& report) {
  int64_t open = 0;
  int64_t changed = 0;
  for (const Json& site : report.at("sites")) {
    if (site.at("candidates").size() > 1) ++open;
    if (site.at("winner") != site.at("default")) ++changed;
  }
  if (open == 0) return "Nothing to choose: no operator of this model has more than one candidate.";
  const auto before = report.at("default_seconds").get<double>();
  const auto after = report.at("tuned_seconds").get<double>();
  if (changed == 0) {
    return Concat("No candidate beats a default by more than noise. A run takes about ",
                  FormatSeconds(before), '.');
  }
  return Concat("Changed ", changed, " of ", Counted(open, "choice"),
                ". Estimated run: ", FormatSeconds(before), " by default, ", FormatSeconds(after),
                " tuned (", io::FormatNumber(before / after, 3), "x).");
}

}  // namespace

std::string OutputPathOf(const TuneCommand& command) {
  if (!command.tune.output_path.empty()) return command.tune.output_path;
  std::filesystem::path path = std::filesystem::absolute(command.model.path).lexically_normal();
  if (!path.has_filename()) path = path.parent_path();
  return path.stem().string() + ".tuning";
}

ExitCode Execute(const TuneCommand& command) {
  const Model model = LoadModel(command.model);
  TuneOptions options = command.tune;
  options.output_path = OutputPathOf(command);

  const Json report =
      Json::parse(Tune(model, GatherOrMakeUpInputs(model.signature(), command.inputs), options));
  if (command.json) {
    Print(report.dump(2, ' ', /*ensure_ascii=*/true));
    return ExitCode::kSuccess;
  }
  for (const Json& site : report.at("sites")) Print(SiteTable(site));
  Print(Concat(Verdict(report), "\nSaved ", options.output_path, " for ", Text(report.at("cpu")),
               ". Load it with --tuning."));
  return ExitCode::kSuccess;
}

}  // namespace aoti::cli
