#include "schemas/tuning_file.h"

#include <gtest/gtest.h>
#include <libdeflate.h>

#include <string>

#include "schemas/tuning_generated.h"
#include "tests/support/errors.h"

namespace aoti::schemas {
namespace {

TuningFile Example() {
  return {.processor = {"Vendor family 1 model 2", {"AVX2", "AVX512"}},
          .choices = {{"matmul", {128, -1, INT64_MAX}, 2, "packed"}, {"conv", {}, 1, "direct"}}};
}

TuningFile Read(const std::string& bytes) {
  return ReadTuningFile(*ViewMemory(std::as_bytes(std::span(bytes))));
}

std::string ErrorOf(const std::string& bytes) {
  return testing::ErrorOf([&] { Read(bytes); });
}

std::string WithChecksum(std::string buffer) {
  const uint32_t checksum = libdeflate_crc32(0, buffer.data(), buffer.size());
  for (int shift = 0; shift < 32; shift += 8) buffer += static_cast<char>(checksum >> shift);
  return buffer;
}

std::string WithChecksum(const flatbuffers::FlatBufferBuilder& builder) {
  return WithChecksum(
      std::string(reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()));
}

std::string Flipped(std::string bytes, size_t bit) {
  bytes[bit / 8] = static_cast<char>(bytes[bit / 8] ^ (1 << bit % 8));
  return bytes;
}

TEST(TuningFileTest, ReadsWhatWasWritten) {
  EXPECT_EQ(Read(WriteTuningFile(Example())), Example());
  EXPECT_EQ(Read(WriteTuningFile({})), TuningFile{});
}

TEST(TuningFileTest, NoticesEveryFlippedBitAndEveryChangeOfLength) {
  const std::string bytes = WriteTuningFile(Example());
  for (size_t bit = 0; bit < bytes.size() * 8; ++bit) {
    EXPECT_TRUE(ErrorOf(Flipped(bytes, bit)).starts_with("it is damaged")) << bit;
  }
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_TRUE(ErrorOf(bytes.substr(0, size)).starts_with("it is damaged")) << size;
  }
  EXPECT_TRUE(ErrorOf(bytes + '\0').starts_with("it is damaged"));
}

TEST(TuningFileTest, VerifiesTheStructureBehindAValidChecksum) {
  std::string buffer = WriteTuningFile(Example());
  buffer.resize(buffer.size() - 4);
  ASSERT_EQ(Read(WithChecksum(buffer)), Example());
  // A flip in a value leaves a valid file. None may crash.
  size_t refused = 0;
  for (size_t bit = 0; bit < buffer.size() * 8; ++bit) {
    refused += ErrorOf(WithChecksum(Flipped(buffer, bit))).ends_with("not that of a tuning file");
  }
  EXPECT_GT(refused, buffer.size());
}

TEST(TuningFileTest, NamesANewerVersionWhateverItsFields) {
  flatbuffers::FlatBufferBuilder builder;
  const flatbuffers::uoffset_t start = builder.StartTable();
  builder.AddElement<uint32_t>(fb::Tuning::VT_VERSION, 2, 0);
  fb::FinishTuningBuffer(builder, builder.EndTable(start));
  EXPECT_EQ(ErrorOf(WithChecksum(builder)),
            "it has format version 2, and this library reads version 1");
}

TEST(TuningFileTest, LimitsTheSize) {
  EXPECT_TRUE(ErrorOf(std::string(kMaxTuningBytes + 1, 'x')).ends_with("at most 16777216"));
  TuningFile large = Example();
  large.choices[0].key.resize(kMaxTuningBytes / sizeof(int64_t));
  EXPECT_TRUE(testing::ErrorOf([&] { WriteTuningFile(large); }).ends_with("start a new file"));
}

TEST(TuningFileTest, RefusesSharedValuesThatOutgrowTheFile) {
  flatbuffers::FlatBufferBuilder builder;
  const std::vector<int64_t> key(1000);
  const std::vector choices(1000, fb::CreateKernelChoiceDirect(builder, "op", &key, 1, "name"));
  const std::vector<flatbuffers::Offset<flatbuffers::String>> no_sets;
  const auto processor = fb::CreateProcessorDirect(builder, "model", &no_sets);
  fb::FinishTuningBuffer(builder,
                         fb::CreateTuningDirect(builder, kTuningVersion, processor, &choices));
  EXPECT_TRUE(ErrorOf(WithChecksum(builder)).ends_with("larger than the file"));
}

}  // namespace
}  // namespace aoti::schemas
