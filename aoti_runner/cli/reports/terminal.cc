#include "aoti_runner/cli/reports/terminal.h"

#include <algorithm>
#include <array>
#include <cstdio>

#include "base/fail.h"
#include "formats/tensors/elements.h"

namespace aoti::cli {
namespace {

bool WriteLines(std::FILE* stream, std::string_view lines) {
  std::string text;
  for (size_t start = 0; start < lines.size();) {
    const size_t end = std::min(lines.find('\n', start), lines.size());
    text += Printable(lines.substr(start, end - start)) + '\n';
    start = end + 1;
  }
  return std::fputs(text.c_str(), stream) != EOF && std::fflush(stream) == 0;
}

}  // namespace

void Print(std::string_view lines) {
  if (!WriteLines(stdout, lines)) FailWithErrno("cannot write to standard output");
}

void PrintError(std::string_view message) { WriteLines(stderr, Concat("aoti: error: ", message)); }

void PrintWarning(std::string_view message) {
  WriteLines(stderr, Concat("aoti: warning: ", message));
}

void PrintNote(std::string_view message) { WriteLines(stderr, Concat("aoti: note: ", message)); }

std::string FormatTable(const Table& rows, std::string_view indent) {
  std::vector<size_t> widths;
  for (const std::vector<std::string>& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], Printable(row[i]).size());
  }
  std::string text;
  for (const std::vector<std::string>& row : rows) {
    std::string line(indent);
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string cell = Printable(row[i]);
      line += cell + std::string(widths[i] - cell.size() + 2, ' ');
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string FormatBytes(uint64_t bytes) {
  constexpr std::array kUnits = {" B", " KiB", " MiB", " GiB", " TiB"};
  auto amount = static_cast<double>(bytes);
  size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < kUnits.size(); ++unit) amount /= 1024;
  return io::FormatNumber(amount, amount < 999 ? 3 : 4) + kUnits[unit];
}

}  // namespace aoti::cli
