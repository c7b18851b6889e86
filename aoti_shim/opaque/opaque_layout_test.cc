#include "aoti_shim/opaque/opaque_layout.h"

#include <aoti/error.h>
#include <gtest/gtest.h>

#include <cstring>
#include <functional>
#include <numeric>
#include <oneapi/dnnl/dnnl.hpp>
#include <string>
#include <utility>
#include <vector>

#include "aoti_shim/core/channels_last.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/opaque/serialized_descriptor.h"

namespace aoti::shim::opaque {
namespace {

using Desc = dnnl::memory::desc;
using Tag = dnnl::memory::format_tag;
constexpr auto kFloat = dnnl::memory::data_type::f32;

std::vector<uint8_t> Serialize(Desc desc, uint8_t groups = 1) {
  std::vector<uint8_t> bytes = desc.get_blob();
  bytes.insert(bytes.end(), {groups, 0, 0, 0});
  return bytes;
}

// Has oneDNN block the numbers 0, 1, 2, ..., and expects them back.
void ExpectUnblocks(const Dims& axes, Tag tag, IntSpan sizes, uint8_t groups = 1) {
  std::vector<float> plain(Product(axes));
  std::iota(plain.begin(), plain.end(), 0.0F);
  const Desc desc(IntSpan(axes).ToVector(), kFloat, tag);
  std::vector<float> blocked(desc.get_size() / sizeof(float));
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  dnnl::memory from({desc.get_dims(), kFloat, IntSpan(DenseStrides(axes)).ToVector()}, engine,
                    plain.data());
  dnnl::memory to(desc, engine, blocked.data());
  dnnl::reorder(from, to).execute(dnnl::stream(engine), from, to);

  const OpaqueLayout layout(Serialize(desc, groups), DType::kFloat32, sizes);
  EXPECT_EQ(layout.blocked_bytes(), desc.get_size());
  const Tensor weight = layout.Import(blocked.data());
  EXPECT_TRUE(WasOpaque(weight) && cpu::IsChannelsLast(weight) && weight.sizes() == sizes);
  const auto memory_of = [](const Tensor& tensor) {
    return std::vector(tensor.data<float>(), tensor.data<float>() + tensor.numel());
  };
  EXPECT_EQ(memory_of(Contiguous(weight)), plain);

  layout.Unblock(blocked.data(), blocked.data());
  blocked.resize(plain.size());
  EXPECT_EQ(blocked, memory_of(weight));
}

TEST(OpaqueLayoutTest, UndoesTheBlockingOfOtherProcessors) {
  for (const Tag tag : {Tag::ohwi, Tag::OIhw8i8o, Tag::Ohwi16o, Tag::OIhw4i16o4i}) {
    ExpectUnblocks({20, 19, 3, 2}, tag, {20, 19, 3, 2});
  }
  ExpectUnblocks({20, 1, 1, 3, 3}, Tag::Goihw8g, {20, 1, 3, 3}, 20);
  ExpectUnblocks({2, 9, 5, 2, 3, 3}, Tag::gOIdhw16i16o, {18, 5, 2, 3, 3}, 2);
  ExpectUnblocks({70, 33}, Tag::OI16i64o2i, {70, 33});
}

std::string ErrorOf(const std::vector<uint8_t>& metadata) {
  try {
    const OpaqueLayout layout(metadata, DType::kFloat32, {20, 19, 3, 2});
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

const std::vector<uint8_t>& Intact() {
  static const auto bytes = Serialize(Desc({20, 19, 3, 2}, kFloat, Tag::OIhw8i8o));
  return bytes;
}

TEST(OpaqueLayoutTest, RefusesTheDescriptorOfAnUnknownOneDnn) {
  for (const size_t size : {0, 4, 771, 780}) {
    std::vector<uint8_t> metadata = Intact();
    metadata.resize(size);
    EXPECT_NE(ErrorOf(metadata).find("newer PyTorch"), std::string::npos) << size;
  }
}

TEST(OpaqueLayoutTest, FindsTheRankInEitherPlaceWhateverThePaddingHolds) {
  for (const int32_t padding : {0, 1, 3, 5, -1, 0x3f800001}) {
    for (const bool rank_first : {false, true}) {
      std::vector<uint8_t> metadata = Intact();
      const std::array<int32_t, 2> head = {rank_first ? 4 : padding, rank_first ? padding : 4};
      std::memcpy(metadata.data(), head.data(), sizeof(head));
      EXPECT_EQ(ErrorOf(metadata), "") << padding;
      EXPECT_EQ(HasRankFirst(metadata), rank_first);
    }
  }
}

TEST(OpaqueLayoutTest, NamesWhatItDoesNotKnow) {
  using Damage = std::function<void(SerializedDescriptor&)>;
  const std::vector<std::pair<std::string, Damage>> damages = {
      {"found format 3", [](auto& desc) { desc.format = 3; }},
      {"number of its axes", [](auto& desc) { desc.rank_and_padding = {13, 13}; }},
      {"expected sizes", [](auto& desc) { desc.sizes[1] = 18; }},
      {"found data type 2", [](auto& desc) { desc.data_type = 2; }},
      {"levels of blocks", [](auto& desc) { desc.block_count = -1; }},
      {"found axis 4", [](auto& desc) { desc.block_axes[1] = 4; }},
      {"positive", [](auto& desc) { desc.block_sizes[0] = 0; }},
      {"positive", [](auto& desc) { desc.strides[0] = INT64_MAX; }},
      {"whole blocks", [](auto& desc) { desc.padded_sizes[0] = 16; }},
      {"whole blocks", [](auto& desc) { desc.padded_sizes[0] = 25; }},
      {"overlap", [](auto& desc) { desc.strides[2] = 64; }},
      {"overlap", [](auto& desc) { desc.strides[2] = -128; }},
      {"offsets", [](auto& desc) { desc.offset = 8; }},
      {"found flags 2", [](auto& desc) { desc.flags = 2; }},
  };
  ASSERT_EQ(ErrorOf(Intact()), "");
  for (const auto& [message, damage] : damages) {
    std::vector<uint8_t> metadata = Intact();
    SerializedDescriptor desc{};
    std::memcpy(&desc, metadata.data(), sizeof(desc));
    damage(desc);
    std::memcpy(metadata.data(), &desc, sizeof(desc));
    EXPECT_NE(ErrorOf(metadata).find(message), std::string::npos) << ErrorOf(metadata);
  }
  EXPECT_NE(ErrorOf(Serialize(Desc({20, 19, 3, 2}, kFloat, Tag::oihw), 2)).find("2 groups"),
            std::string::npos);
}

}  // namespace
}  // namespace aoti::shim::opaque
