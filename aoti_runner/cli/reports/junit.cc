#include "aoti_runner/cli/reports/junit.h"

#include <algorithm>
#include <array>
#include <sstream>
#include <utility>

#include "aoti_runner/cli/reports/terminal.h"
#include "base/fail.h"

namespace aoti::cli {
namespace {

// Printable removes all that XML forbids, but for the last two of these.
constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kEscapes = {{
    {"&", "&amp;"},
    {"<", "&lt;"},
    {">", "&gt;"},
    {"\"", "&quot;"},
    {"\xef\xbf\xbe", R"(\xef\xbf\xbe)"},
    {"\xef\xbf\xbf", R"(\xef\xbf\xbf)"},
}};

std::string Escape(std::string_view line) {
  const std::string printable = Printable(line);
  std::string escaped;
  for (std::string_view rest = printable; !rest.empty();) {
    const auto* const match = std::ranges::find_if(
        kEscapes, [rest](const auto& escape) { return rest.starts_with(escape.first); });
    const bool is_plain = match == kEscapes.end();
    escaped += is_plain ? rest.substr(0, 1) : match->second;
    rest.remove_prefix(is_plain ? 1 : match->first.size());
  }
  return escaped;
}

std::string FormatCase(std::string_view suite, const TestCase& test) {
  std::string xml =
      Concat("    <testcase classname=\"", Escape(suite), "\" name=\"", Escape(test.name), '"');
  if (test.failure.empty()) return xml + "/>\n";
  xml += Concat(">\n      <failure message=\"", Escape(test.failure), "\">");
  std::istringstream lines(test.details);
  for (std::string line; std::getline(lines, line);) xml += Escape(line) + '\n';
  return xml + "</failure>\n    </testcase>\n";
}

}  // namespace

std::string FormatJUnit(std::string_view suite, const std::vector<TestCase>& cases) {
  const auto failures =
      std::ranges::count_if(cases, [](const TestCase& test) { return !test.failure.empty(); });
  std::string xml = Concat("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n",
                           "  <testsuite name=\"", Escape(suite), "\" tests=\"", cases.size(),
                           "\" failures=\"", failures, "\" errors=\"0\">\n");
  for (const TestCase& test : cases) xml += FormatCase(suite, test);
  return xml + "  </testsuite>\n</testsuites>\n";
}

}  // namespace aoti::cli
