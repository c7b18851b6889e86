#include "schemas/tuning_file.h"

#include <libdeflate.h>

#include <cstring>
#include <span>

#include "schemas/fail.h"
#include "schemas/tuning_generated.h"

namespace aoti::schemas {
namespace {

constexpr ErrorCode kBad = ErrorCode::kBadFormat;

// It follows the buffer instead of being a field, so that it covers offsets and padding too.
using Checksum = uint32_t;

Checksum LittleEndianChecksum(const uint8_t* bytes, size_t size) {
  return flatbuffers::EndianScalar<Checksum>(libdeflate_crc32(0, bytes, size));
}

const fb::Tuning& Verify(std::span<const uint8_t> file) {
  constexpr size_t kHeaderBytes =
      sizeof(flatbuffers::uoffset_t) + flatbuffers::kFileIdentifierLength;
  if (file.size() < kHeaderBytes + sizeof(Checksum) ||
      !fb::TuningBufferHasIdentifier(file.data())) {
    Fail(kBad, "it is damaged, or not a tuning file");
  }
  const size_t size = file.size() - sizeof(Checksum);
  const Checksum checksum = LittleEndianChecksum(file.data(), size);
  if (std::memcmp(&file[size], &checksum, sizeof(checksum)) != 0) {
    Fail(kBad, "it is damaged: its checksum does not match");
  }

  // The version comes first, as another version may have other fields.
  flatbuffers::Verifier verifier(file.data(), size);
  const auto* root = flatbuffers::GetRoot<flatbuffers::Table>(file.data());
  if (verifier.VerifyOffset(0) != 0 && root->VerifyTableStart(verifier) &&
      root->VerifyField<uint32_t>(verifier, fb::Tuning::VT_VERSION, alignof(uint32_t))) {
    const auto version = root->GetField<uint32_t>(fb::Tuning::VT_VERSION, 0);
    if (version != kTuningVersion) {
      Fail(ErrorCode::kUnsupported, "it has format version ", version,
           ", and this library reads version ", kTuningVersion);
    }
    if (fb::VerifyTuningBuffer(verifier)) return *fb::GetTuning(file.data());
  }
  Fail(kBad, "it is damaged: its structure is not that of a tuning file");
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
    // FlatBuffers' verifier does not check that the elements are aligned.
    std::vector<int64_t> copy(numbers->size());
    if (!copy.empty()) std::memcpy(copy.data(), numbers->Data(), copy.size() * sizeof(int64_t));
    for (int64_t& number : copy) number = flatbuffers::EndianScalar(number);
    return copy;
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

  const Checksum checksum = LittleEndianChecksum(builder.GetBufferPointer(), builder.GetSize());
  std::string bytes(reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize());
  bytes.append(reinterpret_cast<const char*>(&checksum), sizeof(checksum));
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
