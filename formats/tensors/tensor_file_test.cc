#include "formats/tensors/tensor_file.h"

#include <gtest/gtest.h>
#include <miniz/miniz.h>

#include <array>
#include <filesystem>
#include <numeric>

#include "base/fail.h"
#include "formats/tensors/dense.h"
#include "formats/tensors/file.h"
#include "tests/support/errors.h"
#include "tests/support/temp_dir.h"

namespace aoti::io {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;
using testing::ErrorOf;
using testing::Mentions;

constexpr std::array kFileNames = {"t.npy", "t.npz", "t.safetensors"};

std::string Npy(std::string_view descr, std::string_view shape, std::string_view data,
                std::string_view fortran_order = "False", uint64_t version = 1) {
  const std::string header = Concat("{'descr': ", descr, ", 'fortran_order': ", fortran_order,
                                    ", 'shape': ", shape, ", }\n");
  return Concat("\x93NUMPY", LittleEndian(version, 2),
                LittleEndian(header.size(), version == 1 ? 2 : 4), header, data);
}

std::string Safetensors(std::string_view header, std::string_view data) {
  return Concat(LittleEndian(header.size(), 8), header, data);
}

class TensorFileTest : public ::testing::Test {
 protected:
  Tensor Read(std::string_view bytes) const {
    return std::move(ReadTensorFile(dir_.Write("in", bytes)).at(0).tensor);
  }
  std::string ReadError(std::string_view bytes) const {
    return ErrorOf([&] { Read(bytes); });
  }
  std::string Write(std::string_view name, const TensorView& tensor) const {
    WriteTensorFile(dir_.Path(name), std::array{NamedView{"x", tensor}});
    return ReadFile(dir_.Path(name));
  }
  std::string CompressedZip(const char* entry, std::string_view bytes) const {
    const std::string path = dir_.Path("made.zip");
    EXPECT_TRUE(mz_zip_add_mem_to_archive_file_in_place(path.c_str(), entry, bytes.data(),
                                                        bytes.size(), nullptr, 0, MZ_BEST_SPEED));
    return ReadFile(path);
  }
  const testing::TempDir& dir() const { return dir_; }

 private:
  testing::TempDir dir_;
};

TEST_F(TensorFileTest, RoundTripsEveryShape) {
  std::array<float, 24> values{};
  std::iota(values.begin(), values.end(), 1.0F);
  for (const std::vector<int64_t>& sizes : {std::vector<int64_t>{}, {5}, {2, 0, 3}, {2, 3, 4}}) {
    const Tensor tensor = Tensor::Borrow(values.data(), sizes);
    for (const char* name : kFileNames) {
      const Tensor read = Read(Write(name, tensor));
      EXPECT_EQ(TypeName(read), TypeName(tensor)) << name;
      EXPECT_EQ(BytesOf(read), BytesOf(tensor)) << name;
    }
  }
}

TEST_F(TensorFileTest, EachDTypeRoundTripsOrNamesAFormatThatHoldsIt) {
  const std::string ones(32, '\1');
  for (const DTypeInfo& info : kDTypes) {
    const Tensor tensor = Tensor::Borrow(info.dtype, ones.data(), {2});
    for (const char* name : kFileNames) {
      std::string bytes;
      const std::string error = ErrorOf([&] { bytes = Write(name, tensor); });
      if (info.dtype == DType::kComplex32 || info.dtype == DType::kFloat4E2M1FNx2) {
        EXPECT_TRUE(Mentions(error, {"no tensor file format", info.name}));
        continue;
      }
      if (!error.empty()) bytes = Write("other" + error.substr(error.rfind('.')), tensor);
      const Tensor read = Read(bytes);
      EXPECT_EQ(read.dtype(), info.dtype);
      EXPECT_EQ(BytesOf(read), BytesOf(tensor)) << info.name;
    }
  }
}

TEST_F(TensorFileTest, WritesAnyStrides) {
  const std::string_view letters = "abcdef";
  const auto written = [&](const char* first, Span<int64_t> strides) {
    const Tensor view = Tensor::Borrow(DType::kUInt8, first, {3, 2}, strides);
    return std::string(BytesOf(Read(Write("t.npy", view))));
  };
  EXPECT_EQ(written(letters.data(), {1, 3}), "adbecf");
  EXPECT_EQ(written(letters.data(), {0, 1}), "ababab");
  EXPECT_EQ(written(&letters.back(), {-2, -1}), "fedcba");
}

TEST_F(TensorFileTest, ReadsEveryKindOfNpy) {
  EXPECT_EQ(BytesOf(Read(Npy("'|u1'", "(2, 3)", "adbecf", "True"))), "abcdef");
  EXPECT_EQ(BytesOf(Read(Npy("'>i2'", "(2L,)", "abcd", "False", 2))), "badc");
  EXPECT_EQ(BytesOf(Read(Npy("'>c8'", "()", "abcdefgh", "False", 3))), "dcbahgfe");
  EXPECT_EQ(BytesOf(Read(Npy("'|b1'", "(3,)", "\0\1\7"sv))), "\0\1\1"sv);
}

TEST_F(TensorFileTest, ReadsCompressedNpz) {
  const std::string data(5000, 'z');
  const std::string zip = CompressedZip("mask.npy", Npy("'|u1'", "(5000,)", data));
  ASSERT_LT(zip.size(), data.size());
  const std::vector<NamedTensor> tensors = ReadTensorFile(dir().Write("in", zip));
  EXPECT_EQ(tensors.at(0).name, "mask");
  EXPECT_EQ(BytesOf(tensors.at(0).tensor), data);
}

TEST_F(TensorFileTest, SkipsSafetensorsMetadata) {
  const Tensor tensor = Read(Safetensors(
      R"({"__metadata__":{"a":"b"},"x":{"dtype":"BF16","shape":[1],"data_offsets":[0,2]}})", "ab"));
  EXPECT_EQ(TypeName(tensor), "bfloat16[1]");
}

TEST_F(TensorFileTest, RefusesEveryTruncation) {
  const std::array<float, 3> values = {1, 2, 3};
  for (const char* name : kFileNames) {
    const std::string whole = Write(name, Tensor::Borrow(values.data(), {3}));
    for (size_t size = 0; size < whole.size(); ++size) {
      EXPECT_NE(ReadError(whole.substr(0, size)), "") << name << " cut to " << size;
    }
  }
}

TEST_F(TensorFileTest, ValidatesSizesBeforeAllocating) {
  EXPECT_TRUE(Mentions(ReadError(Npy("'<f4'", "(1000000000000000,)", "abcd")), {"truncated"}));
  EXPECT_TRUE(Mentions(ReadError(Npy("'<f4'", "(4294967296, 4294967296)", "")), {"too large"}));
  EXPECT_TRUE(Mentions(ReadError(Npy("'<f4'", "(-1,)", "")), {"negative"}));
  const std::string_view entry = R"({"dtype":"U8","shape":[2],"data_offsets":[0,2]})";
  EXPECT_TRUE(
      Mentions(ReadError(Safetensors(Concat("{\"a\":", entry, ",\"b\":", entry, '}'), "ab")),
               {"a and b overlap"}));
  EXPECT_TRUE(Mentions(ReadError(Safetensors(R"({"a":{"dtype":"U8","data_offsets":[0,0]}})", "")),
                       {"a: ", "shape"}));
}

TEST_F(TensorFileTest, SaysWhatAWrongFileIs) {
  EXPECT_TRUE(Mentions(ReadError(""), {dir().Path("in"), "an empty file"}));
  EXPECT_TRUE(Mentions(ReadError("1,2,3\n"), {"found text"}));
  EXPECT_TRUE(Mentions(ReadError("\x80\x04K\x01."), {"pickle"}));
  EXPECT_TRUE(Mentions(ReadError(Npy("'|O'", "()", "")), {"pickled"}));
  EXPECT_TRUE(Mentions(ReadError(Npy("[('a', '<f4')]", "()", "")), {"structured"}));
  EXPECT_TRUE(Mentions(ReadError(CompressedZip("x/data.pkl", "x")), {"torch.save"}));
  EXPECT_TRUE(Mentions(ErrorOf([&] { ReadTensorFile(dir().path()); }), {"directory"}));
}

TEST_F(TensorFileTest, AFailedWriteLeavesTheOldFile) {
  const std::string path = dir().Write("t.npz", "old");
  EXPECT_NE(ErrorOf([&] { Write("t.npz", Tensor::Empty(DType::kBFloat16, {0})); }), "");
  EXPECT_EQ(ReadFile(path), "old");
  EXPECT_EQ(dir().List(), std::vector<std::string>{"t.npz"});
}

TEST_F(TensorFileTest, WritesThroughALinkAndKeepsPermissions) {
  const std::string target = dir().Write("target", "old");
  const fs::perms owner_only = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(target, owner_only);
  fs::create_symlink(target, dir().Path("t.npy"));
  const std::string written = Write("t.npy", Tensor::Empty(DType::kInt8, {0}));
  EXPECT_EQ(ReadFile(target), written);
  EXPECT_EQ(fs::status(target).permissions(), owner_only);
}

TEST_F(TensorFileTest, ChecksADestinationWithoutCreatingIt) {
  const auto error = [&](std::string_view name, size_t count) {
    return ErrorOf([&] { CheckTensorFileWritable(dir().Path(name), count); });
  };
  EXPECT_EQ(error("t.NPZ", 2), "");
  EXPECT_TRUE(Mentions(error("t.npy", 2), {"one tensor, not 2"}));
  EXPECT_TRUE(Mentions(error("t.txt", 1), {"must end in"}));
  EXPECT_TRUE(Mentions(error("absent/t.npy", 1), {"no folder"}));
  EXPECT_TRUE(dir().List().empty());
}

}  // namespace
}  // namespace aoti::io
