// Which dtypes an operator takes, and the few that its kernels are compiled for.
//
// An operator checks its dtypes against a DTypeSet, casts to ComputeType(), and
// visits that. Five instantiations then serve every dtype, which keeps the library small.
#pragma once

#include <aoti/dtype.h>

#include <complex>
#include <cstdint>
#include <initializer_list>

#include "base/fail.h"
#include "base/small_float.h"

namespace aoti::shim::cpu {

class DTypeSet {
 public:
  constexpr DTypeSet(std::initializer_list<DType> dtypes) {
    for (const DType dtype : dtypes) bits_ |= Bit(dtype);
  }

  constexpr bool contains(DType dtype) const { return (bits_ & Bit(dtype)) != 0; }

  friend constexpr DTypeSet operator|(DTypeSet a, DTypeSet b) {
    a.bits_ |= b.bits_;
    return a;
  }

 private:
  static constexpr uint64_t Bit(DType dtype) { return uint64_t{1} << static_cast<int>(dtype); }

  uint64_t bits_ = 0;
};

inline constexpr DTypeSet kBools = {DType::kBool};
inline constexpr DTypeSet kIntegers = {DType::kUInt8, DType::kInt8, DType::kInt16, DType::kInt32,
                                       DType::kInt64};
// PyTorch does little arithmetic on these. uint64 computes as int64, which loses its order.
inline constexpr DTypeSet kWideUnsigned = {DType::kUInt16, DType::kUInt32, DType::kUInt64};
inline constexpr DTypeSet kFloats = {DType::kFloat16, DType::kBFloat16, DType::kFloat32,
                                     DType::kFloat64};
inline constexpr DTypeSet kComplexes = {DType::kComplex32, DType::kComplex64, DType::kComplex128};
inline constexpr DTypeSet kReals = kIntegers | kFloats;
inline constexpr DTypeSet kNumbers = kReals | kComplexes;

// Throws kUnsupported, listing `accepted`, unless it holds `dtype`.
void CheckDType(DType dtype, DTypeSet accepted);

constexpr bool IsIntegerOrBool(DType dtype) { return IsInteger(dtype) || IsBool(dtype); }

// int64 for bools and integers, and at least single precision for the rest.
constexpr DType ComputeType(DType dtype) {
  if (IsIntegerOrBool(dtype)) return DType::kInt64;
  if (dtype == DType::kFloat64 || dtype == DType::kComplex128) return dtype;
  return IsComplex(dtype) ? DType::kComplex64 : DType::kFloat32;
}

// VisitDTypeIn over the compute types of kReals, and of kNumbers.
template <typename Visitor>
decltype(auto) VisitReal(DType compute_type, Visitor&& visit) {
  return VisitDTypeIn<float, int64_t, double>(compute_type, visit);
}

template <typename Visitor>
decltype(auto) VisitNumber(DType compute_type, Visitor&& visit) {
  return VisitDTypeIn<float, int64_t, double, std::complex<float>, std::complex<double>>(
      compute_type, visit);
}

}  // namespace aoti::shim::cpu
