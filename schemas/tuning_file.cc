#include "schemas/tuning_file.h"

#include <libdeflate.h>

#include <cstring>
#include <span>

#include "base/fail.h"
#include "schemas/flat_buffer.h"
#include "schemas/tuning_generated.h"

namespace aoti::schemas {
namespace {

constexpr ErrorCode kBad = ErrorCode::kBadFormat;
constexpr size_t kChecksumBytes = sizeof(uint32_t);

// It follows the buffer instead of being a field, so that it covers offsets and padding too.
std::string ChecksumOf(const void* buffer, size_t size) {
  return LittleEndian(libdeflate_crc32(0, buffer, size));
}

const fb::Tuning& Verify(std::span<const uint8_t> file) {
  constexpr size_t kHeaderBytes =
      sizeof(flatbuffers::uoffset_t) + flatbuffers::kFileIdentifierLength;
  if (file.size() < kHeaderBytes + kChecksumBytes || !fb::TuningBufferHasIdentifier(file.data())) {
    Fail(kBad, "it is damaged, or not a tuning file");
  }
  const size_t size = file.size() - kChecksumBytes;
  if (std::memcmp(&file[size], ChecksumOf(file.data(), size).data(), kChecksumBytes) != 0) {
    Fail(kBad, "it is damaged: its checksum does not match");
  }
  const auto* tuning =
      VerifyVersioned<fb::Tuning>(file.first(size), fb::TuningIdentifier(), kTuningVersion);
  if (tuning == nullptr) Fail(kBad, "it is damaged: its structure is not that of a tuning file");
  return *tuning;
}

// Copies values out of a buffer. Tables may share a value, so a small file could fill all memory.
class BoundedCopier {
 public:
  explicit BoundedCopier(uint64_t limit) : left_(limit) {}

  std::string operator()(const flatbuffers::String* text) {
    Spend(text->size());
    return text->str();
  }

  std::vector<int64_t> operator()(const flatbuffers::Vector<int64_t>* numbers) {
    Spend(uint64_t{numbers->size()} * sizeof(int64_t));
    return CopyNumbers(*numbers);
  }

 private:
  void Spend(uint64_t bytes) {
    if (bytes > left_) Fail(kBad, "it is damaged: its values are larger than the file");
    left_ -= bytes;
  }

  uint64_t left_;
};

}  // namespace

std::string WriteTuningFile(const TuningFile& tuning) {
  flatbuffers::FlatBufferBuilder builder;
  std::vector<flatbuffers::Offset<fb::KernelChoice>> choices;
  choices.reserve(tuning.choices.size());
  for (const TuningFile::Choice& choice : tuning.choices) {
    const auto op = builder.CreateString(choice.op);
    const auto key = builder.CreateVector(choice.key);
    const auto candidate = builder.CreateString(choice.candidate);
    choices.push_back(fb::CreateKernelChoice(builder, op, key, choice.threads, candidate));
  }
  const auto model = builder.CreateString(tuning.processor.model);
  const auto processor = fb::CreateProcessor(
      builder, model, builder.CreateVectorOfStrings(tuning.processor.instruction_sets));
  fb::FinishTuningBuffer(builder,
                         fb::CreateTuningDirect(builder, tuning.version, processor, &choices));

  const std::string_view buffer = FinishedBytes(builder);
  std::string bytes = Concat(buffer, ChecksumOf(buffer.data(), buffer.size()));
  if (bytes.size() > kMaxTuningBytes) {
    Fail(ErrorCode::kInvalidArgument, tuning.choices.size(), " choices take ", bytes.size(),
         " bytes, and a tuning file has at most ", kMaxTuningBytes, "; start a new file");
  }
  return bytes;
}

TuningFile ReadTuningFile(const ByteSource& source) {
  if (source.size() > kMaxTuningBytes) {
    Fail(kBad, "it has ", source.size(), " bytes, and a tuning file has at most ", kMaxTuningBytes);
  }
  std::vector<uint8_t> bytes(source.size());
  source.Read(0, std::as_writable_bytes(std::span(bytes)));
  const fb::Tuning& stored = Verify(bytes);

  BoundedCopier copy(bytes.size());
  TuningFile tuning;
  tuning.processor.model = copy(stored.processor()->model());
  for (const flatbuffers::String* name : *stored.processor()->instruction_sets()) {
    tuning.processor.instruction_sets.push_back(copy(name));
  }
  for (const fb::KernelChoice* choice : *stored.choices()) {
    tuning.choices.push_back(
        {copy(choice->op()), copy(choice->key()), choice->threads(), copy(choice->candidate())});
  }
  return tuning;
}

}  // namespace aoti::schemas
