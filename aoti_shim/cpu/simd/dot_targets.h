// Takes the place of simd_targets.h for kernels that gain from integer and bfloat16 dot products.
// It adds AVX-512 with VNNI, and that with bfloat16.
#pragma once

#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_SPR | HWY_AVX10_2)
