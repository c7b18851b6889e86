// What the file formats that are FlatBuffers with checksums have in common.
#pragma once

#include <flatbuffers/flatbuffers.h>

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/fail.h"

namespace aoti::schemas {

// The root of `buffer`, or null if its structure is damaged. Throws kUnsupported for another
// `version`. That field is read first, as another version may have other fields.
template <typename Root>
const Root* VerifyVersioned(std::span<const uint8_t> buffer, const char* identifier,
                            uint32_t version) {
  flatbuffers::Verifier verifier(buffer.data(), buffer.size());
  if (buffer.size() < sizeof(flatbuffers::uoffset_t) + flatbuffers::kFileIdentifierLength ||
      verifier.VerifyOffset(0) == 0) {
    return nullptr;
  }
  const auto* table = flatbuffers::GetRoot<flatbuffers::Table>(buffer.data());
  if (!table->VerifyTableStart(verifier) ||
      !table->VerifyField<uint32_t>(verifier, Root::VT_VERSION, alignof(uint32_t))) {
    return nullptr;
  }
  if (const auto found = table->GetField<uint32_t>(Root::VT_VERSION, 0); found != version) {
    Fail(ErrorCode::kUnsupported, "it has format version ", found,
         ", and this library reads version ", version);
  }
  return verifier.VerifyBuffer<Root>(identifier) ? flatbuffers::GetRoot<Root>(buffer.data())
                                                 : nullptr;
}

// FlatBuffers' verifier does not check that the elements are aligned.
inline std::vector<int64_t> CopyNumbers(const flatbuffers::Vector<int64_t>& numbers) {
  std::vector<int64_t> copy(numbers.size());
  if (!copy.empty()) std::memcpy(copy.data(), numbers.Data(), copy.size() * sizeof(int64_t));
  for (int64_t& number : copy) number = flatbuffers::EndianScalar(number);
  return copy;
}

inline std::string_view FinishedBytes(const flatbuffers::FlatBufferBuilder& builder) {
  return {reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()};
}

inline std::string LittleEndian(uint32_t number) {
  number = flatbuffers::EndianScalar(number);
  return {reinterpret_cast<const char*>(&number), sizeof(number)};
}

}  // namespace aoti::schemas
