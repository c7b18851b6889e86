#include "aoti_shim/cpu/conv/candidates.h"

#include <gtest/gtest.h>

#include <limits>
#include <random>
#include <set>
#include <string>

#include "aoti_shim/core/channels_last.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/cpu/conv/direct.h"
#include "aoti_shim/cpu/conv/kernels/kernels.h"
#include "aoti_shim/cpu/post_ops/post_ops.h"
#include "aoti_shim/cpu/simd/test_support.h"
#include "aoti_shim/threads/parallel.h"
#include "aoti_shim/tuning/each_candidate.h"

namespace aoti::shim::cpu {
namespace {

using Names = std::set<std::string>;
using Kind = Activation::Kind;
using testing::AllClose;

enum class Residual : uint8_t { kNone, kApart, kInPlace, kBroadcast };

struct Layer {
  Dims input;
  Dims weight;
  int64_t stride = 1;
  int64_t padding = 0;
  int64_t dilation = 1;
  int64_t groups = 1;
};

struct Form {
  bool channels_last = true;
  bool weight_channels_last = true;
  bool bias = true;
  Residual residual = Residual::kNone;
  Activation activation;
  DType dtype = DType::kFloat32;
  int threads = 2;
};

Tensor Random(IntSpan sizes, bool channels_last, DType dtype, double bound = 1) {
  return testing::RandomTensor(sizes, dtype, bound)
      .AsStrided(sizes, channels_last ? ChannelsLastStrides(sizes) : DenseStrides(sizes), 0);
}

// One call, with its answer from the plain loops in float64.
class Trial {
 public:
  Trial(const Layer& layer, const Form& form)
      : form_(form),
        input_(Random(layer.input, form.channels_last, form.dtype)),
        weight_(Random(layer.weight, form.weight_channels_last, form.dtype,
                       3 / std::sqrt(Product(layer.weight) / layer.weight[0]))),
        bias_(form.bias ? Random({layer.weight[0]}, false, form.dtype) : Tensor()),
        shape_(CheckConvolution(input_, weight_, bias_, {layer.stride}, {layer.padding},
                                {layer.dilation}, false, {0}, layer.groups)) {
    if (form.residual == Residual::kNone) return;
    Dims sizes = shape_.output_sizes;
    if (form.residual == Residual::kBroadcast) sizes.back() = 1;
    residual_ = Random(sizes, form.channels_last, form.dtype);
  }

  const Tensor& input() const { return input_; }

  Tensor Expected() const {
    Tensor sums = ConvolveDirectly(DType::kFloat64, input_, weight_, bias_, shape_);
    ApplyPostOps(sums,
                 {residual_.defined() ? Binary::kAdd : Binary::kNone, residual_, form_.activation});
    return sums;
  }

  Tensor Run() const {
    const ThreadCountScope threads(form_.threads);
    Tensor output = Random(shape_.output_sizes, form_.channels_last, form_.dtype);
    const bool in_place = form_.residual == Residual::kInPlace;
    if (in_place) Copy(output, residual_);
    Convolve(
        {output, input_, weight_, bias_, shape_, in_place ? output : residual_, form_.activation});
    return output;
  }

  Names ExpectAllMatch() const {
    SCOPED_TRACE(Concat(input_, input_.strides(), " * ", weight_, weight_.strides(), " stride ",
                        shape_.stride, " padding ", shape_.padding, " dilation ", shape_.dilation));
    const Tensor expected = Expected();
    const double tolerance = form_.dtype == DType::kFloat32 ? 2e-5 : 2e-2;
    return tuning::ForEachCandidate([&] { EXPECT_TRUE(AllClose(Run(), expected, tolerance)); });
  }

 private:
  Form form_;
  Tensor input_;
  Tensor weight_;
  Tensor bias_;
  ConvShape shape_;
  Tensor residual_;
};

class CandidatesTest : public testing::SimdTargetTest {
 protected:
  int64_t Between(int64_t low, int64_t high) {
    return std::uniform_int_distribution(low, high)(random_);
  }

  Form RandomForm() {
    constexpr auto kActivations = std::to_array<Activation>(
        {{}, {Kind::kRelu}, {Kind::kHardtanh, -0.5F, 1}, {Kind::kHardswish}});
    return {.channels_last = Between(0, 2) > 0,
            .weight_channels_last = Between(0, 1) > 0,
            .bias = Between(0, 1) > 0,
            .residual = static_cast<Residual>(Between(0, 3)),
            .activation = kActivations[Between(0, 3)],
            .threads = static_cast<int>(Between(1, 3))};
  }

  // An input whose sides leave at least one output.
  Layer RandomLayer(int64_t groups, int64_t inputs, int64_t outputs, int64_t axes) {
    Layer layer = {{Between(1, 2), groups * inputs},
                   {groups * outputs, inputs},
                   Between(1, 3),
                   Between(0, 3),
                   Between(1, 2),
                   groups};
    for (int64_t axis = 0; axis < axes; ++axis) {
      layer.weight.push_back(Between(1, 4));
      const int64_t reach = layer.dilation * (layer.weight.back() - 1) - 2 * layer.padding;
      layer.input.push_back(std::max<int64_t>(reach, 0) + Between(1, 24 / axes));
    }
    return layer;
  }

 private:
  std::mt19937 random_{1};
};

TEST_P(CandidatesTest, AllSolveDenseAndGroupedLayers) {
  for (int i = 0; i < 40; ++i) {
    const Layer layer = RandomLayer(Between(1, 3), Between(2, 24), Between(1, 70), Between(1, 3));
    EXPECT_TRUE(Trial(layer, RandomForm()).ExpectAllMatch().contains("panels_by_channels"));
  }
}

TEST_P(CandidatesTest, AllSolveLayersOfNarrowGroups) {
  for (int i = 0; i < 24; ++i) {
    const int64_t width = int64_t{2} << i % 3;
    Form form = RandomForm();
    if (i % 2 == 0) form.dtype = DType::kBFloat16;
    Trial(RandomLayer(Between(2, 80 / width), width, width, Between(1, 3)), form).ExpectAllMatch();
  }
  Trial({{1, 24, 150}, {24, 4, 149}, 1, 2, 1, 6}, {}).ExpectAllMatch();
}

TEST_P(CandidatesTest, AllSolveThreeByThreeLayers) {
  for (int i = 0; i < 30; ++i) {
    const int64_t inputs = Between(2, 70);
    const Layer layer = {.input = {Between(1, 2), inputs, Between(3, 14), Between(3, 14)},
                         .weight = {Between(1, 70), inputs, 3, 3},
                         .padding = Between(0, 3)};
    EXPECT_EQ(Trial(layer, RandomForm()).ExpectAllMatch(),
              (Names{"packed", "panels_by_channels", "panels_by_pixels", "winograd_by_channels",
                     "winograd_by_pixels"}));
  }
}

TEST_P(CandidatesTest, AllSolveDepthwiseLayers) {
  for (int i = 0; i < 60; ++i) {
    const Layer layer = RandomLayer(Between(1, 100), 1, 1, Between(1, 3));
    EXPECT_EQ(Trial(layer, RandomForm()).ExpectAllMatch(),
              (Names{"depthwise_by_channels", "depthwise_by_pixels", "packed"}));
  }
}

TEST_P(CandidatesTest, AllSolveDepthwiseLayersOfTheUsualSizes) {
  for (const int64_t side : {3, 5, 7}) {
    for (const int64_t stride : {1, 2}) {
      for (const int64_t padding : {int64_t{0}, side / 2, side}) {
        const Layer layer = {
            {2, 52, 9, Between(7, 40)}, {52, 1, side, side}, stride, padding, 1, 52};
        Trial(layer, RandomForm()).ExpectAllMatch();
      }
    }
  }
}

TEST_P(CandidatesTest, AllSolveLayersOfSeveralBlocks) {
  for (const Layer& layer :
       {Layer{{1, 40, 47, 45}, {20, 40, 3, 3}, 1, 1}, Layer{{1, 330, 17, 16}, {850, 330, 1, 1}},
        Layer{{1, 200, 40, 3}, {200, 1, 3, 3}, 1, 1, 1, 200},
        Layer{{1, 500, 7, 7}, {500, 1, 7, 7}, 1, 3, 1, 500}}) {
    for (const Residual residual : {Residual::kApart, Residual::kInPlace}) {
      const Kind kind = residual == Residual::kApart ? Kind::kRelu : Kind::kSwish;
      Trial(layer, {.residual = residual, .activation = {kind}}).ExpectAllMatch();
    }
  }
}

TEST_P(CandidatesTest, AllSolveNarrowFloats) {
  for (const DType dtype : {DType::kBFloat16, DType::kFloat16}) {
    Trial({{1, 20, 9, 9}, {24, 20, 3, 3}, 1, 1}, {.residual = Residual::kInPlace, .dtype = dtype})
        .ExpectAllMatch();
    for (int i = 0; i < 30; ++i) {
      const int64_t inputs = i % 2 == 0 ? 1 : Between(2, 9);
      Form form = RandomForm();
      form.dtype = dtype;
      Trial(RandomLayer(Between(1, 40 / inputs), inputs, Between(1, 3 * inputs), Between(1, 3)),
            form)
          .ExpectAllMatch();
    }
  }
}

TEST_P(CandidatesTest, ANanReachesOnlyTheOutputsThatDependOnIt) {
  for (const int64_t groups : {1, 64}) {
    Form form;
    const Layer layer = {{1, 64, 16, 16}, {64, 64 / groups, 3, 3}, 1, 1, 1, groups};
    const Trial plain(layer, form);
    plain.input().data<float>()[64 * 100] = std::numeric_limits<float>::quiet_NaN();
    plain.ExpectAllMatch();

    // A frozen model's clamp drops a NaN under PyTorch. Ours keep it, as eager mode does.
    form.activation = {Kind::kRelu};
    const Trial clamped(layer, form);
    Copy(clamped.input(), plain.input());
    clamped.ExpectAllMatch();
  }
}

TEST_P(CandidatesTest, PanelsRefuseAPaddedSizeThatOverflows) {
  const ConvAxis axis = {.input = 2, .output = 3, .stride = INT32_MAX, .padding = INT32_MAX};
  EXPECT_THROW(ConvolveByPanels({.axes = {{{}, axis, axis}}}, ConvSplit::kPixels), Error);
}

AOTI_TEST_ON_SIMD_TARGETS(CandidatesTest);

}  // namespace
}  // namespace aoti::shim::cpu
