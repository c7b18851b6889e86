#include "formats/source/input_writes.h"

#include <gtest/gtest.h>

#include <array>

namespace aoti::formats {
namespace {

Effect EffectOf(std::string_view function) {
  if (function == "aoti_torch_clone") return Effect::kOnlyReads;
  const bool writes = function.ends_with("_out") || function == "aoti_torch_copy_";
  return writes ? Effect::kWritesFirst : Effect::kUnknown;
}

Writes Written(const std::string& body) {
  return FindWrittenInputs("auto x = std::move(inputs[0]);\n" + body,
                           std::array<std::string, 1>{"x"}, EffectOf)[0];
}

TEST(InputWritesTest, KnowsReads) {
  for (const char* body : {
           "",
           "// (float*)(x.data_ptr())",
           "auto x_size = x.sizes();\nx.reset();",
           "kernel((const float*)(x.data_ptr()), (float*)(xy.data_ptr()));",
           "CHECK(aoti_torch_cpu_mm_out(buf0, reinterpret_tensor_wrapper(x, 2, a, b, 0L), w));",
           "auto y = std::move(x);\nkernel((const at::Half*)(y.data_ptr()));",
           "CHECK(aoti_torch_clone(x, &buf0_handle));",
           "output_handles[4] = x.release();",
       }) {
    EXPECT_EQ(Written(body), Writes::kNever) << body;
  }
}

TEST(InputWritesTest, KnowsWrites) {
  for (const char* body : {
           "kernel((const float*)(x.data_ptr()), (float*)(x.data_ptr()));",
           "CHECK(aoti_torch_cpu_mm_out(reinterpret_tensor_wrapper(x, 2, a, b, 0L), p, q));",
           "CHECK(aoti_torch_copy_(x, buf0, 0));",
           "auto y = reinterpret_tensor_wrapper(x, 1, a, b, 0L);\nk((float*)(y.data_ptr()));",
       }) {
    EXPECT_EQ(Written(body), Writes::kCertainly) << body;
  }
}

TEST(InputWritesTest, AnythingElseMayWrite) {
  for (const char* body : {
           "CHECK(aoti_torch_cpu_reshape(x, sizes, 2, &buf0_handle));",
           "proxy_call(std::array<AtenTensorHandle, 2>{x, buf0}.data());",
           "subgraph_input = std::move(x);",
       }) {
    EXPECT_EQ(Written(body), Writes::kPerhaps) << body;
  }
  EXPECT_EQ(FindWrittenInputs("use(inputs[0]);", std::array<std::string, 1>{"x"}, EffectOf)[0],
            Writes::kPerhaps);
}

TEST(InputWritesTest, KnowsWhichArgumentsATritonKernelOnlyReads) {
  const auto written = [](const std::string& body) -> bool {
    return FindWrittenInputs("auto x = std::move(inputs[0]);\n" + body,
                             std::array<std::string, 1>{"x"}, EffectOf,
                             "static inline void call_triton_poi_0(\n"
                             "    const in_out_ptr0_type_& in_out_ptr0,\n"
                             "    const in_ptr0_type_& in_ptr0,\n"
                             "    const out_ptr0_type_& out_ptr0,\n"
                             "    int64_t xnumel\n){")[0] != Writes::kNever;
  };
  EXPECT_FALSE(written("call_triton_poi_0(view(a, b), x, buf1, 8L);"));
  EXPECT_FALSE(written("CHECK(aoti_torch_cuda_mm_out(buf0, x, w));"));
  EXPECT_FALSE(
      written("if ((reinterpret_cast<std::uintptr_t>(x.data_ptr()) & (16 -1)) != 0) {\n"
              "x = std::move(RAIIAtenTensorHandle(x_aligned));"));
  EXPECT_TRUE(written("call_triton_poi_0(x, buf0, buf1, 8L);"));
  EXPECT_TRUE(written("call_triton_poi_0(buf0, x, x, 8L);"));
  EXPECT_TRUE(written("call_triton_poi_1(buf0, x, buf1, 8L);"));
}

}  // namespace
}  // namespace aoti::formats
