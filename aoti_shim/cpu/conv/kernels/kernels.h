// Our own convolution kernels. Each uses the calling thread's thread count.
//
// None keeps a packed copy of the weight. They rearrange it a cache-sized piece at a time, which
// costs a few percent. In return a model's memory is the size of its weights, and the weights that
// a model without freezing rewrites on every run are as fast as constants.
#pragma once

#include <cstdint>
#include <string>

#include "aoti_shim/cpu/conv/kernels/problem.h"

namespace aoti::shim::cpu {

// How the threads share a convolution.
enum class ConvSplit : uint8_t { kPixels, kChannels };

// Solves any problem.
void ConvolveByPanels(const ConvProblem& problem, ConvSplit split);
std::string DescribePanels();

// For a 3 x 3 kernel without stride, dilation or groups. It takes a quarter of the multiplications.
bool SuitsWinograd(const ConvProblem& problem);
// Returns false, having done nothing, if the input has a NaN or an infinity, which this algorithm
// would spread to outputs that do not depend on it. An infinite weight may give NaN.
[[nodiscard]] bool TryConvolveByWinograd(const ConvProblem& problem, ConvSplit split);
std::string DescribeWinograd();
inline constexpr int64_t kWinogradTile = 4;  // The side of a square of outputs.
int64_t CountWinogradTiles(const ConvProblem& problem);

// For one input and one output channel in each group.
bool SuitsDepthwise(const ConvProblem& problem);
void ConvolveDepthwise(const ConvProblem& problem, ConvSplit split);
std::string DescribeDepthwise();

// Transposes `count` dense matrices of `rows` by `cols`: to channels-last, or back.
void TransposeEach(const float* from, int64_t count, int64_t rows, int64_t cols, float* to);

}  // namespace aoti::shim::cpu
