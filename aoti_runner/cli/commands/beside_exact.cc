#include "aoti_runner/cli/commands/beside_exact.h"

#include <algorithm>
#include <chrono>
#include <limits>
#include <utility>

#include "aoti_runner/cli/commands/load.h"
#include "aoti_runner/cli/reports/histogram.h"
#include "aoti_runner/cli/reports/terminal.h"
#include "base/fail.h"
#include "formats/tensors/compare.h"
#include "formats/tensors/dense.h"
#include "formats/tensors/elements.h"

namespace aoti::cli {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

class Entrant {
 public:
  Entrant(const ModelOptions& options, const std::vector<Tensor>& inputs)
      : model_(LoadModelQuietly(options)) {
    for (const Tensor& input : inputs) inputs_.push_back(io::DenseCopy(input));
    first_outputs_ = model_.Run(inputs_);
  }

  const std::vector<Tensor>& first_outputs() const { return first_outputs_; }
  double MedianSeconds() const { return static_cast<double>(nanoseconds_.Percentile(50)) * 1e-9; }

  // An untimed run comes first, as the other model has taken over the caches.
  void TakeTurn() {
    model_.Run(inputs_);
    const Clock::time_point start = Clock::now();
    model_.Run(inputs_);
    nanoseconds_.Add(static_cast<uint64_t>((Clock::now() - start) / 1ns));
  }

 private:
  Model model_;
  std::vector<Tensor> inputs_;
  std::vector<Tensor> first_outputs_;
  Histogram nanoseconds_;
};

void AddError(const Tensor& output, const Tensor& exact, BesideExact& result) {
  if (!output || !exact) {
    result.errors.emplace_back("None");
    return;
  }
  const io::Comparison comparison =
      io::Compare(output, exact, {.atol = std::numeric_limits<double>::infinity()});
  if (io::KindOf(exact.dtype()) != io::NumberKind::kInteger) {
    result.worst_error = std::max(result.worst_error, comparison.relative_error);
  }
  result.errors.push_back(
      comparison.matches
          ? Concat(io::FormatNumber(comparison.relative_error, 3), " of the largest value")
          : comparison.description);
}

}  // namespace

std::string BesideExact::AsText() const {
  Table rows = {
      {"exact", FormatSeconds(exact_seconds)},
      {precision, Concat(FormatSeconds(seconds), ", ", io::FormatNumber(exact_seconds / seconds, 3),
                         " times as fast")}};
  for (size_t i = 0; i < errors.size(); ++i)
    rows.push_back({Concat("error of output", i), errors[i]});
  return FormatTable(rows);
}

BesideExact CompareWithExact(const ModelOptions& options, const std::vector<Tensor>& inputs) {
  ModelOptions seeded = options;
  seeded.load.seed = options.load.seed.value_or(0);
  Entrant rounded(seeded, inputs);
  seeded.load.precision.clear();
  Entrant exact(seeded, inputs);

  BesideExact result = {.precision = options.load.precision};
  for (size_t i = 0; i < exact.first_outputs().size(); ++i) {
    AddError(rounded.first_outputs()[i], exact.first_outputs()[i], result);
  }
  const Clock::time_point end = Clock::now() + 500ms;
  for (int turns = 0; turns < 3 || Clock::now() < end; ++turns) {
    rounded.TakeTurn();
    exact.TakeTurn();
  }
  result.seconds = rounded.MedianSeconds();
  result.exact_seconds = exact.MedianSeconds();
  return result;
}

}  // namespace aoti::cli
