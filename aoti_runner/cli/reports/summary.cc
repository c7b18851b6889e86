#include "aoti_runner/cli/reports/summary.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "aoti_runner/cli/reports/terminal.h"
#include "base/fail.h"
#include "formats/tensors/dense.h"
#include "formats/tensors/elements.h"

namespace aoti::cli {
namespace {

constexpr size_t kValuesShown = 8;

std::string Statistics(const io::Elements& elements) {
  size_t count = 0;
  size_t smallest = 0;
  size_t largest = 0;
  double low = 0;
  double high = 0;
  double sum = 0;
  for (size_t i = 0; i < elements.size(); ++i) {
    const double value = elements.Value(i).real();
    if (std::isnan(value)) continue;
    // The doubles settle most comparisons; Less settles the rest exactly.
    if (count == 0 || (value <= low && elements.Less(i, smallest))) {
      smallest = i;
      low = value;
    }
    if (count == 0 || (value >= high && elements.Less(largest, i))) {
      largest = i;
      high = value;
    }
    sum += value;
    ++count;
  }
  std::string text;
  if (count > 0) {
    text = Concat("  min ", elements.Text(smallest), "  max ", elements.Text(largest), "  mean ",
                  io::FormatNumber(sum / static_cast<double>(count)));
  }
  if (count < elements.size()) text += Concat("  (", elements.size() - count, " NaN)");
  return text;
}

}  // namespace

std::string Summarize(std::string_view label, const TensorView& tensor) {
  const io::Elements elements(tensor);
  const io::NumberKind kind = io::KindOf(tensor.dtype());
  const bool is_ordered = kind == io::NumberKind::kInteger || kind == io::NumberKind::kReal;
  std::vector<std::string> values(std::min(elements.size(), kValuesShown));
  for (size_t i = 0; i < values.size(); ++i) values[i] = elements.Text(i);
  if (values.size() < elements.size()) values.emplace_back("...");
  return Concat(Printable(label), ": ", io::TypeName(tensor),
                is_ordered ? Statistics(elements) : "", "\n  [", Join(values), "]\n");
}

}  // namespace aoti::cli
