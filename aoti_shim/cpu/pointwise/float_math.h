// Elementary functions of float32, in vector code.
#pragma once

#include <cstdint>

namespace aoti::shim::cpu {

enum class MathFunction : uint8_t {
  kAcos,
  kAcosh,
  kAsin,
  kAsinh,
  kAtan,
  kAtanh,
  kCeil,
  kCos,
  kCosh,
  kErf,
  kExp,
  kExp2,
  kExpm1,
  kFloor,
  kLog,
  kLog10,
  kLog1p,
  kLog2,
  kRound,
  kSin,
  kSinh,
  kSqrt,
  kTan,
  kTanh,
  kTrunc,
};

// out[i] = function(in[i]), within a few units in the last place. Where the vector code does not
// hold, as for NaN and huge angles, `exact` gives the result.
void ApplyToFloats(MathFunction function, float (*exact)(float), const float* in, float* out,
                   int64_t count);

// C's fmod, and Python's % and //.
enum class Division : uint8_t { kTruncatedRest, kFlooredRest, kFlooredQuotient };

// Gives just what `exact(a[i], b[i])` does, and calls that where the vector code does not hold.
void DivideFloats(Division division, float (*exact)(float, float), const float* a, const float* b,
                  float* out, int64_t count);

}  // namespace aoti::shim::cpu
