// Include before any Highway header. Kernels are compiled for AVX-512, AVX2 and
// the baseline; the targets between them add nothing to float32 arithmetic.
#pragma once

#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2)
