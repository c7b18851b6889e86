// The library's code is built twice: for any processor, and for AVX2. Each build defines its
// functions in an inline namespace of this name.
#pragma once

#ifdef AOTI_NUMERICS_AVX2
#define AOTI_NUMERICS_BUILD avx2
#else
#define AOTI_NUMERICS_BUILD baseline
#endif
