#include "aoti_shim/cpu/packed/linear.h"

#include <array>
#include <string>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/cpu/packed/plain_product.h"
#include "aoti_shim/cpu/packed/rounded_weight.h"
#include "aoti_shim/tuning/choice.h"
#include "base/fail.h"

namespace aoti::shim::cpu {
namespace {

template <Split kSplit>
std::string Describe() {
  constexpr std::array kSplits = {"", ", threads split the rows", ", threads split the columns"};
  const TileKernels& tiles = TileKernels::Best();
  return Concat("packed weights, ", kMaxTileRows, 'x', tiles.panel_cols, " tiles, ",
                tiles.instruction_set, kSplits[static_cast<size_t>(kSplit)]);
}

// By Split.
constexpr auto kCandidates = std::to_array<tuning::Candidate>({
    {"packed", Describe<Split::kByShape>},
    {"packed_split_rows", Describe<Split::kRows>},
    {"packed_split_columns", Describe<Split::kPanels>},
});

void RunChosenSplit(const Tensor& x, const PanelLayout& layout, FunctionRef<void(Split)> run) {
  if (tuning::Chooser::Current() == nullptr) return run(Split::kByShape);
  constexpr std::array kFormats = {"float32", "int32", "bfloat16", "int8", "int4"};
  const auto key =
      std::to_array<int64_t>({static_cast<int64_t>(x.dtype()), static_cast<int64_t>(layout.format),
                              x.size(0), layout.group_outputs, x.size(1), layout.scale_group});
  const auto label = [&] {
    return Concat(x, " x ", kFormats[static_cast<size_t>(layout.format)], '[', x.size(1), ", ",
                  layout.group_outputs, ']');
  };
  const std::array candidates = {kCandidates.data(), &kCandidates[1], &kCandidates[2]};
  const size_t count = x.size(0) > kMaxTileRows ? candidates.size() : 1;
  tuning::RunChosen({"matmul", key, label, {candidates.data(), count}},
                    [&](size_t index) { run(static_cast<Split>(index)); });
}

void RunPlain(const Tensor& x, int32_t zero_point, const Panels& panels,
              const Finishing& finishing) {
  const Tensor rows = WithDenseRows(x);
  RunChosenSplit(x, panels.layout,
                 [&](Split split) { MultiplyPlain(rows, zero_point, panels, finishing, split); });
}

void RunDigits(const Tensor& x, Rounding rounding, const Panels& panels,
               const Finishing& finishing) {
  const Tensor rows = WithDenseRows(x);
  RunChosenSplit(x, panels.layout,
                 [&](Split split) { MultiplyByDigits(rows, rounding, panels, finishing, split); });
}

Precision PrecisionOf(const Tensor& weight) {
  const WeightHome* const home = WeightHome::Of(weight);
  return home != nullptr ? home->terms().precision : Precision::kExact;
}

// An exact copy of floats is kept only in the original's place, or it would double the memory.
bool KeepsExactCopy(const Tensor& weight) {
  const bool has_kernel = weight.dtype() == DType::kFloat32 || weight.dtype() == DType::kBFloat16;
  return has_kernel && GivesWayToPackedCopy(weight);
}

PanelLayout PlainLayout(const Tensor& weight) {
  const WordFormat floats =
      weight.dtype() == DType::kBFloat16 ? WordFormat::kBFloat16 : WordFormat::kFloat32;
  return {weight.dtype() == DType::kInt8 ? WordFormat::kInt8 : floats, weight.size(0),
          weight.size(1)};
}

}  // namespace

bool Rounds(DType dtype, Precision precision) {
  if (dtype == DType::kFloat32) return precision != Precision::kExact;
  return (dtype == DType::kBFloat16 || dtype == DType::kFloat16) && precision >= Precision::kInt8;
}

void PrepareLinear(const Tensor& weight) {
  if (weight.numel() < kLeastPackedWeight) return;
  if (const Precision precision = PrecisionOf(weight); Rounds(weight.dtype(), precision)) {
    KeepRounded(weight, precision);
  } else if (KeepsExactCopy(weight)) {
    KeepLossless(weight);
  }
}

bool SuitsFloatLinear(int64_t rows, const Tensor& weight) {
  if (weight.numel() < kLeastPackedWeight) return false;
  // With so many rows, dot products of pairs repay packing the weight for one use.
  constexpr int64_t kLeastRows = 8;
  return Rounds(weight.dtype(), PrecisionOf(weight)) || KeepsExactCopy(weight) ||
         (weight.dtype() == DType::kBFloat16 && rows >= kLeastRows &&
          TileKernels::Best().bfloat16.form == InputForm::kBFloat16);
}

void FloatLinear(const Tensor& x, const Tensor& weight, Finishing finishing) {
  if (x.size(0) == 0) return;
  const Precision precision = PrecisionOf(weight);
  const bool rounds = Rounds(weight.dtype(), precision);
  if (!rounds && !KeepsExactCopy(weight)) {
    const Tensor unkept =
        Tensor::Borrow(weight.data(), weight.dtype(), weight.sizes(), weight.strides());
    return PlainLinear(x, 0, unkept, finishing);
  }
  const PackedWeight& packed = rounds ? KeepRounded(weight, precision) : KeepLossless(weight);
  if (!packed.layout.for_digits) return RunPlain(x, 0, packed.panels(), finishing);
  finishing.scales = RowsOf(packed.scales);
  RunDigits(x, rounds ? Rounding::kAsTheWeight : Rounding::kAsTheDType, packed.panels(), finishing);
}

void PlainLinear(const Tensor& x, int32_t zero_point, const Tensor& weight,
                 const Finishing& finishing) {
  if (x.size(0) == 0 || weight.size(0) == 0) return;
  if (x.size(1) == 0) {
    return PlainLinear(Zeros(x.dtype(), {x.size(0), 1}), 0,
                       Zeros(weight.dtype(), {weight.size(0), 1}), finishing);
  }
  WithPanels(PlainLayout(weight), weight,
             [&](const Panels& panels) { RunPlain(x, zero_point, panels, finishing); });
}

void WeightOnlyLinear(const Tensor& x, const Tensor& weight, const Panels& panels,
                      const Finishing& finishing) {
  const bool loose = PrecisionOf(weight) >= Precision::kInt8;
  RunDigits(x, loose ? Rounding::kAsTheWeight : Rounding::kAsTheDType, panels, finishing);
}

}  // namespace aoti::shim::cpu
