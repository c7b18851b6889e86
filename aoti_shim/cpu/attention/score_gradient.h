// The gradient of a softmax, for one query.
#pragma once

#include <cstdint>

namespace aoti::shim::cpu {

// Turns `scores` into weights, and the weights' `gradients` into those of the scores. `mean` is
// the weighted mean of the former over all keys.
void BackThroughSoftmax(float* scores, float* gradients, int64_t count, float logsumexp,
                        float mean);
void BackThroughSoftmax(double* scores, double* gradients, int64_t count, double logsumexp,
                        double mean);

}  // namespace aoti::shim::cpu
