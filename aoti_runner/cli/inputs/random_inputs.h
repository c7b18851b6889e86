// Makes up inputs from a model's signature.
#pragma once

#include <aoti/c/model.h>
#include <aoti/tensor.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

namespace aoti::cli {

// Sizes by the input's index.
using ChosenShapes = std::map<size_t, std::vector<int64_t>>;

// Fills each empty tensor of `inputs`, with sizes that agree with the others and
// with `shapes`. The values depend only on the seed and the input's index.
//
// Floating-point values lie in [-1, 1]. Integers are 1, the value that is safe as
// an index, a mask, a length and a divisor. Each row of bools starts with true.
void FillRandomInputs(const AotiSignature& signature, const ChosenShapes& shapes, uint64_t seed,
                      std::vector<Tensor>& inputs);

}  // namespace aoti::cli
