#include "aoti_shim/cpu/conv/candidates.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>

#include "aoti_shim/core/channels_last.h"
#include "aoti_shim/cpu/conv/kernels/kernels.h"
#include "aoti_shim/cpu/conv/packed.h"
#include "aoti_shim/cpu/conv/staging.h"
#include "aoti_shim/cpu/packed/linear.h"
#include "aoti_shim/threads/parallel.h"
#include "aoti_shim/tuning/choice.h"
#include "base/fail.h"

namespace aoti::shim::cpu {
namespace {

struct Implementation : tuning::Candidate {
  void (*run)(const ConvCall&);
};

template <ConvSplit kSplit>
void RunPanels(const ConvCall& call) {
  RunStaged(call, [](const ConvProblem& problem) { ConvolveByPanels(problem, kSplit); });
}

template <ConvSplit kSplit>
void RunWinograd(const ConvCall& call) {
  RunStaged(call, [](const ConvProblem& problem) {
    if (!TryConvolveByWinograd(problem, kSplit)) ConvolveByPanels(problem, kSplit);
  });
}

template <ConvSplit kSplit>
void RunDepthwise(const ConvCall& call) {
  RunStaged(call, [](const ConvProblem& problem) { ConvolveDepthwise(problem, kSplit); });
}

template <ConvSplit kSplit>
void RunOnPacked(const ConvCall& call) {
  RunPacked(call, kSplit == ConvSplit::kPixels ? Split::kRows : Split::kPanels);
}

std::string DescribePacked() {
  const TileKernels& tiles = TileKernels::Best();
  return Concat("implicit GEMM that skips padding, tiles of ", kMaxTileRows, " x ",
                tiles.panel_cols, ", ", tiles.instruction_set, ", constants packed once");
}

template <std::string (*kDescribe)(), ConvSplit kSplit>
std::string DescribeSplit() {
  return kDescribe() + (kSplit == ConvSplit::kPixels ? ", split by pixels" : ", split by channels");
}

template <ConvSplit kSplit>
constexpr Implementation kPanels = {
    {kSplit == ConvSplit::kPixels ? "panels_by_pixels" : "panels_by_channels",
     DescribeSplit<DescribePanels, kSplit>},
    RunPanels<kSplit>};

template <ConvSplit kSplit>
constexpr Implementation kWinograd = {
    {kSplit == ConvSplit::kPixels ? "winograd_by_pixels" : "winograd_by_channels",
     DescribeSplit<DescribeWinograd, kSplit>},
    RunWinograd<kSplit>};

template <ConvSplit kSplit>
constexpr Implementation kDepthwise = {
    {kSplit == ConvSplit::kPixels ? "depthwise_by_pixels" : "depthwise_by_channels",
     DescribeSplit<DescribeDepthwise, kSplit>},
    RunDepthwise<kSplit>};

template <ConvSplit kSplit>
constexpr Implementation kPackedSplit = {
    {kSplit == ConvSplit::kPixels ? "packed_by_pixels" : "packed_by_channels",
     DescribeSplit<DescribePacked, kSplit>},
    RunOnPacked<kSplit>};

constexpr Implementation kPacked = {{"packed", DescribePacked},
                                    [](const ConvCall& call) { RunPacked(call, Split::kByShape); }};

// Those that can solve a call, from the likeliest to be the fastest.
class Ranking {
 public:
  explicit Ranking(const ConvCall& call) {
    if (call.shape.transposed) {
      Add(kPacked);
      Add(kPackedSplit<ConvSplit::kPixels>);
      Add(kPackedSplit<ConvSplit::kChannels>);
      return;
    }
    const ConvProblem p = OutlineOf(call);
    // The other kernels take only float32, pad a copy of the input, and spread no group over lanes.
    const bool prefer_packed =
        call.input.dtype() == DType::kBFloat16 || IsMostlyWeights(call, p) ||
        (!SuitsDepthwise(p) && (SpreadsGroupsOverLanes(p.groups, p.group_inputs, p.group_outputs) ||
                                p.padding_growth() > kMaxPaddingGrowth));
    if (prefer_packed) Add(kPacked);
    if (SuitsDepthwise(p)) {
      // As the layers around it are split, so that each core reads what it wrote.
      AddSplits(p, p.output_pixels(), kDepthwise<ConvSplit::kPixels>,
                kDepthwise<ConvSplit::kChannels>);
    } else {
      const bool winograd = SuitsWinograd(p);
      const bool winograd_first = winograd && WinogradPays(p);
      if (winograd_first) AddWinograd(p);
      AddSplits(p, p.output_pixels(), kPanels<ConvSplit::kPixels>, kPanels<ConvSplit::kChannels>);
      if (winograd && !winograd_first) AddWinograd(p);
    }
    if (!prefer_packed) Add(kPacked);
  }

  Span<const tuning::Candidate*> candidates() const { return {list_.data(), size_}; }
  void Run(size_t index, const ConvCall& call) const {
    static_cast<const Implementation*>(list_[index])->run(call);
  }

 private:
  static constexpr int64_t kMaxPaddingGrowth = 4;

  // The other kernels rearrange a weight on every call, which so few pixels do not repay.
  static bool IsMostlyWeights(const ConvCall& call, const ConvProblem& p) {
    // Winograd takes fewer products, and short sums are quicker to finish in registers.
    const bool has_rival = SuitsWinograd(p) || p.taps() * p.group_inputs < 128;
    const int64_t most_pixels = has_rival ? 64 : 1024;
    const bool is_cheap_to_keep = call.weight.numel() < kLeastPackedWeight
                                      ? call.weight.is_constant()
                                      : GivesWayToPackedCopy(call.weight);
    return p.output_pixels() <= most_pixels && p.groups == 1 && is_cheap_to_keep;
  }

  // Compares multiply-adds for each pair of channels, with the transforms at their measured cost.
  static bool WinogradPays(const ConvProblem& p) {
    constexpr double kWeightCost = 150;
    constexpr double kTileCost = 400;
    constexpr double kLeastGain = 1.2;  // It rounds more, so a near tie goes the other way.
    const auto tiles = static_cast<double>(CountWinogradTiles(p));
    const double per_tile = 36 + kTileCost / p.inputs() + kTileCost / p.outputs();
    return kLeastGain * (kWeightCost + tiles * per_tile) < 9.0 * p.output_pixels();
  }

  void Add(const Implementation& implementation) { list_[size_++] = &implementation; }

  void AddWinograd(const ConvProblem& p) {
    AddSplits(p, CountWinogradTiles(p), kWinograd<ConvSplit::kPixels>,
              kWinograd<ConvSplit::kChannels>);
  }

  // Threads that share the pixels each pack all the weights. Those that share the channels each
  // read all of the input, some of it from another core's cache.
  void AddSplits(const ConvProblem& p, int64_t rows, const Implementation& by_pixels,
                 const Implementation& by_channels) {
    const bool few_rows = rows < p.outputs() && rows < 48 * MaxThreads();
    Add(few_rows ? by_channels : by_pixels);
    Add(few_rows ? by_pixels : by_channels);
  }

  std::array<const tuning::Candidate*, 5> list_{};
  size_t size_ = 0;
};

// A convolution has at most three spatial dimensions, so every list fits. Tuning files store these
// numbers, one of which is always 0.
class Key {
 public:
  explicit Key(const ConvCall& call) {
    const ConvShape& shape = call.shape;
    Add({static_cast<int64_t>(call.input.dtype()), shape.groups, shape.transposed,
         IsChannelsLast(call.input), IsChannelsLast(call.weight), call.weight.is_constant(),
         call.residual.defined(), 0, static_cast<int64_t>(call.activation.kind)});
    Add(call.input.sizes());
    Add(call.weight.sizes());
    for (const Dims* list :
         {&shape.stride, &shape.padding, &shape.dilation, &shape.output_padding}) {
      Add(*list);
    }
  }

  IntSpan get() const { return {values_.data(), size_}; }

 private:
  void Add(IntSpan values) {
    std::ranges::copy(values, values_.begin() + size_);
    size_ += values.size();
  }

  std::array<int64_t, 9 + 2 * 5 + 4 * 3> values_{};
  size_t size_ = 0;
};

std::string Label(const ConvCall& call) {
  const ConvShape& shape = call.shape;
  std::string label = Concat(call.input, " * ", call.weight.sizes());
  const auto add = [&](const char* name, IntSpan values, int64_t usual) {
    if (std::ranges::count(values, usual) != std::ssize(values)) label += Concat(name, values);
  };
  add(", stride ", shape.stride, 1);
  add(", padding ", shape.padding, 0);
  add(", dilation ", shape.dilation, 1);
  if (shape.groups > 1) label += Concat(", ", shape.groups, " groups");
  if (shape.transposed) label += ", transposed";
  if (call.residual.defined()) label += ", residual";
  if (call.activation.kind != Activation::Kind::kNone) label += ", activation";
  return label;
}

}  // namespace

void Convolve(const ConvCall& call) {
  const Ranking ranking(call);
  tuning::RunChosen(
      {"convolution", Key(call).get(), [&] { return Label(call); }, ranking.candidates()},
      [&](size_t index) { ranking.Run(index, call); });
}

}  // namespace aoti::shim::cpu
