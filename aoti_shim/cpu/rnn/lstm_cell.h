#pragma once

#include <cstdint>

namespace aoti::shim::cpu {

// One step of one sequence. `gates` holds `size` sums for each of the input, forget, candidate and
// output gates, before their activations. Updates `cell`, and writes the new `hidden`.
void LstmCell(const float* gates, int64_t size, float* cell, float* hidden);

}  // namespace aoti::shim::cpu
