#include "formats/source/buffer_specs.h"

#include <gtest/gtest.h>

#include <string>

namespace aoti::formats {
namespace {

std::string CallReturning(const std::string& name) {
  return "aoti_torch_new_uninitialized_tensor(&" + name +
         "_handle);\naoti_torch_proxy_executor_call_function(proxy_executor, 0);\n";
}

TEST(BufferSpecs, LeaveEmptyWhatIsNotRecordedOrNotKnown) {
  const BufferSpecs specs = ReadBufferSpecs(
      CallReturning("buf1") + R"(assert_size_stride(buf1, {u0, s17}, {s17, 1L}, "op");)",
      {{"s17", SizeExpr::Symbol(0)}});
  const BufferSpec& spec = specs.at("buf1");
  EXPECT_FALSE(spec.dtype);
  EXPECT_EQ(spec.sizes, (decltype(spec.sizes){std::nullopt, SizeExpr::Symbol(0)}));
  EXPECT_EQ(spec.strides, (decltype(spec.strides){SizeExpr::Symbol(0), SizeExpr::Constant(1)}));
}

TEST(BufferSpecs, TakeTheFirstAssertion) {
  const BufferSpecs specs = ReadBufferSpecs(CallReturning("buf1") +
                                                "assert_size_stride(buf1, {}, {}, \"op\");\n"
                                                "assert_size_stride(buf1, {4L}, {1L}, \"set_\");\n",
                                            {});
  EXPECT_TRUE(specs.at("buf1").sizes.empty());
}

TEST(BufferSpecs, LeaveOutWhatIsNotCertain) {
  const std::string assertion = "assert_size_stride(buf1, {4L}, {1L}, \"op\");\n";
  const std::string call = CallReturning("buf1");
  EXPECT_EQ(ReadBufferSpecs(call + assertion, {}).size(), 1U);
  EXPECT_TRUE(ReadBufferSpecs(call, {}).empty());
  EXPECT_TRUE(ReadBufferSpecs(CallReturning("buf2") + assertion, {}).empty());
  EXPECT_TRUE(ReadBufferSpecs(call + assertion + call + assertion, {}).empty());
  EXPECT_TRUE(ReadBufferSpecs(call + "assert_size_stride(buf1, {4L}, {}", {}).empty());
}

}  // namespace
}  // namespace aoti::formats
