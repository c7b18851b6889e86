#include "formats/package/weight_files.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string_view>
#include <utility>

#include "base/fail.h"
#include "base/json_document.h"
#include "base/source_text.h"
#include "formats/archive/zip.h"

namespace aoti::formats {
namespace {

using Json = nlohmann::json;

constexpr ErrorCode kBad = ErrorCode::kBadFormat;
constexpr uint64_t kMaxConfigBytes = uint64_t{64} << 20;
constexpr uint64_t kMaxPickleBytes = uint64_t{1} << 20;

// The classes by which a pickle names the dtype of a storage. Newer dtypes have none.
constexpr auto kStorageClasses = std::to_array<std::pair<std::string_view, DType>>({
    {"ComplexFloatStorage", DType::kComplex64},
    {"ComplexDoubleStorage", DType::kComplex128},
    {"BFloat16Storage", DType::kBFloat16},
    {"FloatStorage", DType::kFloat32},
    {"DoubleStorage", DType::kFloat64},
    {"HalfStorage", DType::kFloat16},
    {"LongStorage", DType::kInt64},
    {"IntStorage", DType::kInt32},
    {"ShortStorage", DType::kInt16},
    {"CharStorage", DType::kInt8},
    {"ByteStorage", DType::kUInt8},
    {"BoolStorage", DType::kBool},
});

struct SavedStorage {
  Member bytes;
  std::optional<DType> dtype;
};

std::optional<DType> DTypeNamedIn(std::string_view pickle) {
  for (const auto& [name, dtype] : kStorageClasses) {
    if (Contains(pickle, name)) return dtype;
  }
  return std::nullopt;
}

SavedStorage OpenSavedTensor(const Member& file) {
  if (!LooksLikeZip(*file.bytes())) Fail(kBad, "expected a file that torch.save wrote");
  std::vector<Member> storages;
  std::optional<DType> dtype;
  for (const Member& entry : ReadZip(file.bytes())) {
    const std::string_view path = std::string_view(entry.name()).substr(entry.name().find('/') + 1);
    if (path.starts_with("data/")) storages.push_back(entry);
    if (path == "data.pkl") dtype = DTypeNamedIn(entry.ReadAll(kMaxPickleBytes));
    if (path == "byteorder" && entry.ReadAll(kMaxPickleBytes) != "little") {
      Fail(kBad, "its elements are not little-endian");
    }
  }
  if (storages.size() != 1) {
    Fail(kBad, "expected the storage of one plain tensor, found ", storages.size());
  }
  return {storages.front(), dtype};
}

// Whether every element lies within `capacity` of them.
bool Fits(const WeightSpec& weight, int64_t offset, uint64_t capacity) {
  if (offset < 0) return false;
  if (std::ranges::count(weight.shape, 0) > 0) return true;
  int64_t last = offset;
  for (size_t d = 0; d < weight.shape.size(); ++d) {
    int64_t reach = 0;
    if (weight.shape[d] < 0 || weight.strides[d] < 0 ||
        __builtin_mul_overflow(weight.shape[d] - 1, weight.strides[d], &reach) ||
        __builtin_add_overflow(last, reach, &last)) {
      return false;
    }
  }
  return std::cmp_less(last, capacity);
}

bool Equals(const Json& list, std::span<const int64_t> numbers) {
  return list.is_array() &&
         std::equal(list.begin(), list.end(), numbers.begin(), numbers.end(),
                    [](const Json& item, int64_t number) { return item == number; });
}

class Finder {
 public:
  explicit Finder(const ExtraFiles& files) : files_(files) {}

  // `entry` is [file, shape, strides, offset].
  WeightFile Find(const WeightSpec& weight, const Json& entry) {
    if (!entry.is_array() || entry.size() != 4 || !entry[0].is_string() ||
        !entry[3].is_number_integer()) {
      Fail(kBad, "expected [file, shape, strides, offset]");
    }
    if (weight.shape.size() != weight.strides.size() || !Equals(entry[1], weight.shape) ||
        !Equals(entry[2], weight.strides)) {
      Fail(kBad, "the model was compiled with the shape ", weight.shape, " and the strides ",
           weight.strides, ", and it is stored with others");
    }
    const std::string name = entry[0];
    const int64_t offset = entry[3];
    const auto& [bytes, dtype] = Open(name);
    const DType compiled = weight.dtype.value_or(DType::kUInt8);
    if (dtype && *dtype != compiled) {
      Fail(kBad, "the model was compiled with ", compiled, ", and ", name, " holds ", *dtype);
    }
    if (!Fits(weight, offset, bytes.size() / ElementSize(compiled))) {
      Fail(kBad, compiled, weight.shape, " at offset ", offset, " does not fit in the ",
           bytes.size(), " bytes of ", name);
    }
    return {name, bytes, offset};
  }

 private:
  const SavedStorage& Open(const std::string& name) {
    if (const auto known = opened_.find(name); known != opened_.end()) return known->second;
    const auto file = files_.find(name);
    if (file == files_.end()) Fail(kBad, "the package has no ", kWeightsFolder, name);
    try {
      return opened_.emplace(name, OpenSavedTensor(file->second)).first->second;
    } catch (const Error&) {
      RethrowWithContext(file->second.name());
    }
  }

  const ExtraFiles& files_;
  std::map<std::string, SavedStorage> opened_;
};

}  // namespace

std::vector<WeightFile> FindWeightFiles(const ModelFiles& files,
                                        std::span<const WeightSpec> weights) {
  // The check of a model says why such weights cannot be given to it.
  const auto is_unusable = [](const WeightSpec& weight) {
    return !weight.from_folded && (weight.layout != "strided" || !weight.dtype);
  };
  if (!files.weights_config || std::ranges::any_of(weights, is_unusable)) return {};
  const std::string& where = files.weights_config->name();
  const JsonDocument document(files.weights_config->ReadAll(kMaxConfigBytes));
  const Json& config = document.root();
  if (!config.is_object()) Fail(kBad, where, ": expected a JSON object; the file is damaged");
  if (config.empty()) return {};

  Finder finder(files.weight_files);
  std::vector<WeightFile> found;
  for (const WeightSpec& weight : weights) {
    if (weight.from_folded) continue;
    try {
      const auto entry = config.find(weight.original_fqn);
      if (entry == config.end()) Fail(kBad, "it is not listed");
      found.push_back(finder.Find(weight, *entry));
    } catch (const Error&) {
      RethrowWithContext(Concat(where, ": the weight ", weight.original_fqn));
    }
  }
  return found;
}

}  // namespace aoti::formats
