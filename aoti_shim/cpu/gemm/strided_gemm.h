// A product in vector code for float64, and for operands whose elements are nowhere adjacent.
#pragma once

#include "aoti_shim/cpu/simd/gemm_problem.h"

namespace aoti::shim::cpu {

// Runs on the calling thread, and takes any strides. `workspace` is as for SerialGemm.
void StridedGemm(const GemmProblem<float>& problem, float* workspace);
void StridedGemm(const GemmProblem<double>& problem, float* workspace);

}  // namespace aoti::shim::cpu
