#include "aoti_shim/cpu/gemm/candidates.h"

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "aoti_shim/tuning/choice.h"
#include "base/fail.h"

namespace aoti::shim::cpu {
namespace {

using enum Method::Kernel;
using enum Method::Depth;
using enum Method::Split;

constexpr std::string_view kOp = "matmul";

struct NamedMethod {
  std::string_view name;
  Method method;
};

// Holds every method that ChooseMethod returns.
constexpr auto kMethods = std::to_array<NamedMethod>({
    {"dots", {kDots}},
    {"dots_one_thread", {kDots, false, kUsual, kOneThread}},
    {"column_dots", {kDots, true}},
    {"column_dots_one_thread", {kDots, true, kUsual, kOneThread}},
    {"scaled_rows", {kScaledRows}},
    {"scaled_rows_split_inner", {kScaledRows, false, kUsual, kInner}},
    {"scaled_rows_one_thread", {kScaledRows, false, kUsual, kOneThread}},
    {"one_panel", {kOnePanel}},
    {"pack_left", {kBlocked, true}},
    {"pack_left_deep", {kBlocked, true, kDeep}},
    {"pack_left_split_rows", {kBlocked, true, kUsual, kRows}},
    {"pack_left_split_columns", {kBlocked, true, kUsual, kColumns}},
    {"pack_left_one_thread", {kBlocked, true, kUsual, kOneThread}},
    {"pack_right", {kBlocked}},
    {"pack_right_shallow", {kBlocked, false, kShallow}},
    {"pack_right_deep", {kBlocked, false, kDeep}},
    {"pack_right_split_rows", {kBlocked, false, kUsual, kRows}},
    {"pack_right_split_columns", {kBlocked, false, kUsual, kColumns}},
    {"pack_right_one_thread", {kBlocked, false, kUsual, kOneThread}},
});

std::string DescribeKernel(Method method, const FloatKernels& kernels) {
  const auto tiles = [&](int64_t rows, int64_t cols) {
    if (method.transposed) std::swap(rows, cols);
    return Concat(rows, 'x', cols, " tiles, ", kernels.instruction_set);
  };
  switch (method.kernel) {
    case kDots:
      return Concat("dot products, ", tiles(kernels.dot_rows, kernels.dot_cols), ", streams the ",
                    method.transposed ? "left" : "right", " operand unpacked");
    case kScaledRows:
      return Concat("sums of scaled rows, 4 at a time, ", kernels.instruction_set,
                    ", streams the right operand unpacked");
    case kOnePanel:
      return Concat("outer products, ", tiles(kernels.tile_rows, kernels.panel_width),
                    ", packs the right operand whole");
    case kBlocked:
      break;
  }
  return Concat("outer products, ", tiles(kernels.tile_rows, kernels.panel_width), ", packs the ",
                method.transposed ? "left" : "right", " operand up to ", method.MaxDepth(kernels),
                " deep");
}

std::string Describe(Method method) {
  constexpr std::array kSplits = {"", ", threads split the rows", ", threads split the columns",
                                  ", one thread", ", threads split the inner dimension"};
  return DescribeKernel(method, FloatKernels::Best()) + kSplits[static_cast<size_t>(method.split)];
}

constexpr auto kCandidates = []<size_t... kIndex>(std::index_sequence<kIndex...>) {
  return std::array{tuning::Candidate{kMethods[kIndex].name,
                                      [] { return Describe(kMethods[kIndex].method); }}...};
}(std::make_index_sequence<kMethods.size()>());

constexpr tuning::Candidate kPlain = {
    "plain", [] { return std::string("float64 register tiles, or loops for integers"); }};

std::string MatrixLabel(DType dtype, int64_t count, int64_t rows, int64_t cols) {
  return Concat(dtype, '[', count > 1 ? Concat(count, ", ") : "", rows, ", ", cols, ']');
}

std::string FactorLabel(const Factor& factor, int64_t count, int64_t rows, int64_t cols) {
  const bool column_major = factor.row_stride == 1 && factor.col_stride > 1;
  return MatrixLabel(factor.dtype, count, rows, cols) + (column_major ? " column-major" : "");
}

}  // namespace

void RunChosenMethod(const FloatProduct& p, int64_t count, Method preferred, bool divisible,
                     FunctionRef<void(Method)> run) {
  const FloatKernels& kernels = FloatKernels::Best();
  std::array<const tuning::Candidate*, kMethods.size()> candidates{};
  size_t size = 1;
  for (size_t i = 0; i < kMethods.size(); ++i) {
    const Method method = kMethods[i].method;
    if (method == preferred) {
      candidates[0] = &kCandidates[i];
    } else if ((divisible || method.split == kByShape) && method.Suits(p, kernels)) {
      candidates[size++] = &kCandidates[i];
    }
  }
  const auto key = std::to_array<int64_t>(
      {static_cast<int64_t>(p.a.dtype), static_cast<int64_t>(p.b.dtype), count, p.m, p.n, p.k,
       p.a.row_stride, p.a.col_stride, p.b.row_stride, p.b.col_stride, p.c.row_stride});
  const auto label = [&] {
    return FactorLabel(p.a, count, p.m, p.k) + " x " + FactorLabel(p.b, count, p.k, p.n);
  };
  tuning::RunChosen({kOp, key, label, {candidates.data(), size}}, [&](size_t index) {
    run(kMethods[candidates[index] - kCandidates.data()].method);
  });
}

void RunPlainMethod(DType dtype, int64_t count, int64_t m, int64_t n, int64_t k,
                    FunctionRef<void()> run) {
  const auto label = [&] {
    return MatrixLabel(dtype, count, m, k) + " x " + MatrixLabel(dtype, count, k, n);
  };
  tuning::RunChosen({kOp, {static_cast<int64_t>(dtype), count, m, n, k}, label, {&kPlain}},
                    [&](size_t /*index*/) { run(); });
}

}  // namespace aoti::shim::cpu
