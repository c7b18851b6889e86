#include "formats/archive/member.h"

#include <gtest/gtest.h>
#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <random>
#include <vector>

#include "base/fail.h"

namespace aoti::formats {
namespace {

// Large enough for several threads to share the read, and divisible by none of their counts.
class LargeMemberTest : public ::testing::Test {
 protected:
  LargeMemberTest() {
    std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed)
    std::ranges::generate(bytes_, [&] { return static_cast<std::byte>(random()); });
    crc_ = libdeflate_crc32(0, bytes_.data(), bytes_.size());
  }

  // Leaves a tail that is only verified.
  void ReadInTwoPieces() {
    const std::span all(read_);
    Member("weights", ViewMemory(bytes_), crc_).ReadInto(std::array{all.first(8), all.subspan(8)});
  }

  std::vector<std::byte> bytes_ = std::vector<std::byte>(20'000'111);
  std::vector<std::byte> read_ = std::vector<std::byte>(20'000'011);
  uint32_t crc_;
};

TEST_F(LargeMemberTest, IsReadWholeAndPassesItsChecksum) {
  ReadInTwoPieces();
  EXPECT_TRUE(std::ranges::equal(read_, std::span(bytes_).first(read_.size())));
}

TEST_F(LargeMemberTest, DamageInAnyPartIsFound) {
  for (size_t at = 0; at < bytes_.size(); at += 2'500'010) {
    bytes_[at] ^= std::byte{1};
    EXPECT_THROW(ReadInTwoPieces(), Error) << at;
    bytes_[at] ^= std::byte{1};
  }
}

TEST_F(LargeMemberTest, AnErrorOnAnyThreadReachesTheCaller) {
  bytes_.resize(read_.size() - 1);
  EXPECT_THROW(ReadInTwoPieces(), Error);
}

}  // namespace
}  // namespace aoti::formats
