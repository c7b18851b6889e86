#include "formats/bounds/kernel_trace.h"

#include <gtest/gtest.h>

#include <array>
#include <optional>
#include <string>

#include "formats/bounds/access_claims.h"
#include "formats/bounds/run_trace.h"

namespace aoti::formats::bounds {
namespace {

// The fewest elements of `in` with which `body` is safe for `ks0`. Empty if it cannot be read or is
// never safe.
std::optional<int64_t> Needs(const std::string& body, int64_t ks0) {
  Trace trace = TraceInputs(2, nullptr);
  const std::array<Value, 2> arguments = {Pointer{0, trace.terms.Constant(0), {}},
                                          trace.Give({Given::Kind::kSize, 1, 0})};
  const std::string text = "(const float* in, const int64_t ks0) {" + body + "}";
  Step step{.kind = Step::Kind::kKernel, .when = trace.terms.True()};
  if (!TraceKernel(text, arguments, step, trace)) return std::nullopt;
  trace.steps.push_back(step);
  const Claims claims(trace, ClaimSafety(trace, 2));
  for (int64_t size = 0; size < 500; ++size) {
    const std::array<InputShape, 2> shapes = {{{.sizes = {&size, 1}}, {.sizes = {&ks0, 1}}}};
    if (!claims.FindBreach({shapes, std::array<int64_t, 2>{1, 1}})) return size;
  }
  return std::nullopt;
}

std::string Loop(const std::string& body, int step = 1) {
  return "for(int64_t x0=0L; x0<ks0; x0+=" + std::to_string(step) + "L) {" + body + "}";
}

TEST(KernelTraceTest, FollowsScalarLoops) {
  EXPECT_EQ(Needs(Loop("auto t = in[static_cast<int64_t>(1L + 2L*x0)];"), 5), 10);
  EXPECT_EQ(Needs(Loop("auto t = in[7L + x0];"), 0), 0);
  EXPECT_EQ(Needs(Loop("auto t = in[x0 - 1L];"), 5), std::nullopt);
}

TEST(KernelTraceTest, CountsTheLanesOfVectorsAndTails) {
  const std::string body = R"(
    if(C10_LIKELY(x0 < 16L*c10::div_floor_integer(ks0, 16L))) { Vectorized<float>::loadu(in + x0, 16); }
    else { auto t = Vectorized<float>::loadu(in + x0, ks0 - 16L*c10::div_floor_integer(ks0, 16L)); })";
  for (const int64_t size : {0, 1, 16, 17, 47}) EXPECT_EQ(Needs(Loop(body, 16), size), size);
  EXPECT_EQ(Needs(Loop("auto t = Vectorized<float>::loadu(in + x0, 16);", 16), 17), 32);
}

TEST(KernelTraceTest, AMaskedAccessCountsOnlyWhereItsMaskHolds) {
  EXPECT_EQ(Needs(Loop("auto m = x0 >= 3L; auto f = [&] { return in[x0 - 3L]; };"
                       "auto t = m ? f() : 0.0;"),
                  10),
            7);
  EXPECT_EQ(Needs(Loop("auto i = Vectorized<int32_t>::arange(x0, 1);"
                       "auto m = VecMask<int32_t,1>(i < Vectorized<int32_t>(5));"
                       "auto t = m.template cast<float,1>().template loadu<float,1>(in + x0);",
                       16),
                  40),
            5);
}

TEST(KernelTraceTest, FollowsIndicesThroughFloatsAndArrays) {
  EXPECT_EQ(Needs(Loop("auto f = c10::convert<float>(x0) * static_cast<float>(0.5);"
                       "auto t = in[c10::convert<int64_t>(f)];"),
                  9),
            5);
  EXPECT_EQ(
      Needs(Loop("auto v = Vectorized<int32_t>::arange(x0, 2);"
                 "auto a = [&] { std::array<int32_t, 4> b; v.store(b.data(), 4); return b; }();"
                 "for (long i = 0; i < 4; i++) { auto t = in[a[i]]; }",
                 4),
            8),
      11);
}

TEST(KernelTraceTest, DataIsAnIndexOnlyWithinItsCheck) {
  const std::string lookup = "auto i = in[0]; auto j = c10::convert<int64_t>(i);";
  EXPECT_EQ(Needs(lookup + "AOTI_TORCH_CHECK((0 <= j) & (j < ks0), \"\"); auto t = in[3L*i];", 4),
            10);
}

TEST(KernelTraceTest, ATileIsReadByRows) {
  EXPECT_EQ(
      Needs(
          "float tile[8]; transpose_mxn<float,static_cast<int64_t>(2),4,false>(in, ks0, tile, 2);",
          10),
      14);
}

TEST(KernelTraceTest, RefusesADivisorOfZeroAndAnEmptyMaximum) {
  EXPECT_EQ(Needs("auto t = 7L % ks0;", 0), std::nullopt);
  const std::string maximum = "float m = 0;" + Loop("m = max_propagate_nan(m, in[x0]);");
  EXPECT_EQ(Needs(maximum, 1), 1);
  EXPECT_EQ(Needs(maximum, 0), std::nullopt);
}

TEST(KernelTraceTest, DoesNotPretendToFollowOtherCode) {
  for (const std::string& body :
       {std::string("gemm(&in[ks0]);"), std::string("in += 1;"), std::string("goto end end;"),
        std::string(100'000, '('), "auto t = " + std::string(100'000, '-') + "1;"}) {
    EXPECT_EQ(Needs(body, 1), std::nullopt) << body.substr(0, 20);
  }
}

}  // namespace
}  // namespace aoti::formats::bounds
