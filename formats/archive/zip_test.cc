#include "formats/archive/zip.h"

#include <gtest/gtest.h>

#include <array>
#include <string>

#include "formats/archive/inflate.h"
#include "formats/archive/test_support.h"

namespace aoti::formats {
namespace {

using testing::BytesOf;
using testing::ErrorOf;
using ::testing::IsSubstring;
using testing::MakeZip;

std::vector<Member> Open(const std::string& zip) { return ReadZip(ViewMemory(BytesOf(zip))); }

std::span<std::byte> Into(std::string& text) { return std::as_writable_bytes(std::span(text)); }

std::string Counting(size_t size) {
  std::string text;
  while (text.size() < size) text += std::to_string(text.size());
  return text;
}

TEST(ZipTest, ReadsEveryKindOfEntry) {
  const std::string big = Counting(700'000);
  for (const bool deflate : {false, true}) {
    for (const bool zip64 : {false, true}) {
      const std::string zip = MakeZip({{"d/", ""}, {"d/big", big}, {"empty", ""}},
                                      {.deflate = deflate, .zip64 = zip64});
      const std::vector<Member> entries = Open(zip);
      ASSERT_EQ(entries.size(), 2);
      EXPECT_EQ(entries[0].name(), "d/big");
      EXPECT_EQ(entries[0].ReadAll(), big);
      EXPECT_EQ(entries[1].ReadAll(), "");

      std::string head(100, ' ');
      std::string middle(300'000, ' ');
      entries[0].ReadInto(std::array{Into(head), Into(middle)});
      EXPECT_EQ(head + middle, big.substr(0, 300'100));
      entries[0].Read(12'345, Into(head));
      EXPECT_EQ(head, big.substr(12'345, 100));
    }
  }
}

TEST(ZipTest, RefusesToReadBeyondAnEntryOrALimit) {
  const std::string zip = MakeZip({{"a", "12345"}, {"b", "next"}});
  const Member entry = Open(zip)[0];
  std::string out(3, ' ');
  EXPECT_PRED_FORMAT2(IsSubstring, "a: truncated", ErrorOf([&] { entry.Read(3, Into(out)); }));
  EXPECT_PRED_FORMAT2(IsSubstring, "a: truncated", ErrorOf([&] { entry.Read(~0ULL, Into(out)); }));
  EXPECT_PRED_FORMAT2(IsSubstring, "at most 4 bytes", ErrorOf([&] { entry.ReadAll(4); }));
}

TEST(ZipTest, ChecksumCoversWhatIsNotKept) {
  std::string zip = MakeZip({{"weights", "head and tail"}});
  zip[zip.find("tail")] ^= 1;
  std::string head(4, ' ');
  EXPECT_PRED_FORMAT2(IsSubstring, "weights: checksum mismatch",
                      ErrorOf([&] { Open(zip)[0].ReadInto(std::array{Into(head)}); }));
}

TEST(ZipTest, EveryTruncationIsCalledThat) {
  const std::string zip = MakeZip({{"a", Counting(100)}});
  for (size_t size = 4; size < zip.size(); ++size) {
    EXPECT_PRED_FORMAT2(IsSubstring, "truncated", ErrorOf([&] { Open(zip.substr(0, size)); }));
  }
}

TEST(ZipTest, AnArchiveWithinATruncatedOneIsNotTakenForIt) {
  const std::string zip = MakeZip({{"inner.zip", MakeZip({{"a", "1"}})}, {"b", Counting(100)}});
  EXPECT_PRED_FORMAT2(IsSubstring, "truncated", ErrorOf([&] { Open(zip.substr(0, 250)); }));
}

TEST(ZipTest, RefusesEntriesThatShareTheirData) {
  std::string zip = MakeZip({{"a", Counting(1000)}, {"b", ""}});
  const size_t first = zip.find("PK\1\2");
  const size_t second = zip.rfind("PK\1\2");
  zip.replace(second, second - first, zip.substr(first, second - first));
  EXPECT_PRED_FORMAT2(IsSubstring, "overlap", ErrorOf([&] { Open(zip); }));
}

TEST(ZipTest, InflatesInPiecesInAnyOrder) {
  const std::string content = Counting(9'000'000);
  const std::string zip = MakeZip({{"a", content}}, {.deflate = true});
  constexpr uint64_t kStart = 31;  // After the header and the name.
  const auto open = [&](uint64_t packed_size, uint64_t size) {
    return Member("a", InflateInPieces({ViewMemory(BytesOf(zip)), kStart, packed_size, size}));
  };
  const Member entry = open(zip.size() - kStart, content.size());
  std::string part(100'000, ' ');
  for (const size_t offset : {8'500'000, 7, 4'194'300, 4'294'300, 4'194'304, 0}) {
    entry.Read(offset, Into(part));
    EXPECT_TRUE(part == content.substr(offset, part.size())) << offset;
  }
  EXPECT_TRUE(entry.ReadAll() == content);  // On several threads.
  EXPECT_PRED_FORMAT2(IsSubstring, "damaged",
                      ErrorOf([&] { open(999, content.size()).ReadAll(); }));
  EXPECT_PRED_FORMAT2(IsSubstring, "damaged",
                      ErrorOf([&] { open(zip.size() - kStart, content.size() + 1).ReadAll(); }));
}

TEST(ZipTest, NoDamagedByteYieldsAWrongNameOrContent) {
  const std::string content = Counting(300);
  for (const bool deflate : {false, true}) {
    const std::string zip = MakeZip({{"a", content}}, {.deflate = deflate});
    for (size_t i = 0; i < zip.size(); ++i) {
      std::string damaged = zip;
      damaged[i] ^= '\x55';
      ErrorOf([&] {
        const std::vector<Member> entries = Open(damaged);
        ASSERT_EQ(entries.size(), 1) << i;
        EXPECT_EQ(entries[0].name(), "a") << i;
        EXPECT_EQ(entries[0].ReadAll(), content) << i;
      });
    }
  }
}

}  // namespace
}  // namespace aoti::formats
