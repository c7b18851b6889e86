// The C API's conventions: errors, null pointers and size-prefixed options.

#include <aoti/c/model.h>
#include <aoti/model.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>

#include "tests/support/errors.h"
#include "tests/support/fixtures.h"

namespace aoti::testing {
namespace {

int32_t CodeOf(AotiError* error) {
  const int32_t code = aoti_error_code(error);
  aoti_error_release(error);
  return code;
}

int32_t LoadWith(const AotiLoadOptions* options) {
  AotiModel* model = nullptr;
  const int32_t code = CodeOf(aoti_model_load(FixturePath("add_one").c_str(), options, &model));
  aoti_model_release(model);
  return code;
}

TEST(CApiTest, AFailureLeavesOutputsNull) {
  int garbage = 0;
  auto* model = reinterpret_cast<AotiModel*>(&garbage);
  EXPECT_EQ(CodeOf(aoti_model_load("missing.pt2", nullptr, &model)), AOTI_ERROR_NOT_FOUND);
  EXPECT_EQ(model, nullptr);

  const Model loaded(FixturePath("add_one"));
  auto* output = reinterpret_cast<DLManagedTensorVersioned*>(&garbage);
  EXPECT_EQ(CodeOf(aoti_model_run(loaded.get(), nullptr, nullptr, 0, &output, 1)),
            AOTI_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(output, nullptr);
}

TEST(CApiTest, NullArgumentsAreErrors) {
  AotiModel* model = nullptr;
  EXPECT_EQ(CodeOf(aoti_model_load(nullptr, nullptr, &model)), AOTI_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(CodeOf(aoti_model_load("x", nullptr, nullptr)), AOTI_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(CodeOf(aoti_model_load_from_memory(nullptr, 8, nullptr, &model)),
            AOTI_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(CodeOf(aoti_model_run(nullptr, nullptr, nullptr, 0, nullptr, 0)),
            AOTI_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(aoti_model_signature(nullptr), nullptr);
  EXPECT_STREQ(aoti_error_message(nullptr), "");
}

TEST(CApiTest, OptionsMayBeShorterOrLonger) {
  struct {
    AotiLoadOptions known;
    uint64_t future;
  } options{};
  EXPECT_EQ(LoadWith(&options.known), AOTI_ERROR_INVALID_ARGUMENT);  // No size.
  options.known.struct_size = sizeof(options);
  EXPECT_EQ(LoadWith(&options.known), 0);
  options.future = 1;
  EXPECT_EQ(LoadWith(&options.known), AOTI_ERROR_UNSUPPORTED);
  options.known.num_threads = -1;
  options.known.struct_size = offsetof(AotiLoadOptions, num_threads);
  EXPECT_EQ(LoadWith(&options.known), 0);
}

TEST(CApiTest, MalformedDLPackIsAnError) {
  const Model model(FixturePath("add_one"));
  const Tensor good = Tensor::Empty(DType::kFloat32, {4, 4});
  const auto error_after = [&](const auto& damage) {
    DLTensor tensor = good.dlpack().dl_tensor;
    damage(tensor);
    return ErrorOf([&] { model.Run({TensorView(tensor)}); });
  };
  EXPECT_EQ(error_after([](DLTensor& t) { t.strides = nullptr; }), "");
  EXPECT_TRUE(Mentions(error_after([](DLTensor& t) { t.data = nullptr; }), {"input 0", "null"}));
  EXPECT_TRUE(Mentions(error_after([](DLTensor& t) { t.shape = nullptr; }), {"shape"}));
  EXPECT_TRUE(Mentions(error_after([](DLTensor& t) { t.ndim = -1; }), {"rank"}));
  EXPECT_TRUE(Mentions(error_after([](DLTensor& t) { t.dtype.lanes = 3; }), {"3 lanes"}));
  EXPECT_TRUE(Mentions(error_after([](DLTensor& t) { t.device = {kDLCUDA, 1}; }), {"cuda:1"}));
}

}  // namespace
}  // namespace aoti::testing
