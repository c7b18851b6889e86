// Offers the methods of a matrix product to the thread's Chooser.
#pragma once

#include <cstdint>

#include "aoti_shim/cpu/gemm/float_product.h"
#include "aoti_shim/cpu/gemm/methods.h"
#include "base/function_ref.h"

namespace aoti::shim::cpu {

// Calls `run` with the chosen method for `count` products like `product`. `preferred` comes first.
// Only where the work is `divisible` among threads are there several ways to split it.
void RunChosenMethod(const FloatProduct& product, int64_t count, Method preferred, bool divisible,
                     FunctionRef<void(Method)> run);

// Calls `run`, the one implementation for `dtype` and for a depth of 0.
void RunPlainMethod(DType dtype, int64_t count, int64_t m, int64_t n, int64_t k,
                    FunctionRef<void()> run);

}  // namespace aoti::shim::cpu
