// On x86-64, pointers and integers fill one sequence of registers and stack slots, and the first
// eight doubles another. So one signature can receive, and pass on, the arguments of any function.
#include <array>
#include <deque>
#include <utility>

#include "aoti_shim/adapter/adapter.h"
#include "proxy_executor/bridge/crossing.h"
#include "proxy_executor/bridge/forwarded_function.h"

namespace aoti::proxy::bridge {
namespace {

using schemas::BaseType;
using schemas::OpType;

constexpr size_t kMaxFunctions = 16;
constexpr size_t kMaxWords = 32;
constexpr size_t kMaxReals = 8;

using Word = void*;
using Words = std::array<Word, kMaxWords>;
using Reals = std::array<double, kMaxReals>;

struct Forwarded {
  const Libtorch* torch;
  void* function;
  std::string name;
  schemas::OpSchema schema;
};

std::array<const Forwarded*, kMaxFunctions> forwarded;

// PyTorch passes a list with its length, and a device with its index.
size_t WordsOf(const OpType& type) {
  if (type.is_list || type.base == BaseType::kDevice) return 2;
  return !type.optional && (type.base == BaseType::kFloat || type.base == BaseType::kScalar) ? 0
                                                                                             : 1;
}

// Stands libtorch's handles in for ours, for as long as it lives.
class Translation {
 public:
  explicit Translation(const Libtorch& torch) : crossing_(torch) {}

  const Crossing& crossing() const { return crossing_; }

  // An optional is a pointer to the value, or null.
  Word Translate(Word word, OpType type, size_t length) {
    if (word == nullptr) return nullptr;
    if (std::exchange(type.optional, false)) {
      Word inner = Translate(*static_cast<Word*>(word), type, length);
      return inner != nullptr ? arrays_.emplace_back(1, inner).data() : nullptr;
    }
    if (!type.is_list) {
      return handles_
          .emplace_back(
              crossing_.Own(crossing_.Lend(shim::Unwrap(static_cast<AtenTensorHandle>(word)))))
          .get();
    }
    std::vector<Word> items(length);
    for (size_t i = 0; i < length; ++i) {
      items[i] = Translate(static_cast<Word*>(word)[i], {.optional = type.optional_elements}, 0);
    }
    return arrays_.emplace_back(std::move(items)).data();
  }

 private:
  Crossing crossing_;
  std::vector<std::shared_ptr<TheirTensor>> handles_;
  std::deque<std::vector<Word>> arrays_;
};

template <typename Indices, typename RealIndices>
struct Convention;

template <size_t... kWord, size_t... kReal>
struct Convention<std::index_sequence<kWord...>, std::index_sequence<kReal...>> {
  template <size_t, typename T>
  using Each = T;

  static int32_t Call(void* function, const Words& words, const Reals& reals) {
    return reinterpret_cast<int32_t (*)(Each<kWord, Word>..., Each<kReal, double>...)>(function)(
        words[kWord]..., reals[kReal]...);
  }

  static void Forward(const Forwarded& target, const Words& ours, const Reals& reals) {
    Translation translation(*target.torch);
    Words theirs = ours;
    size_t next = 0;
    for (const bool outs : {true, false}) {
      for (const schemas::OpParameter& parameter : target.schema.parameters) {
        const OpType& type = parameter.type;
        if ((parameter.keyword_only && type.is_mutable) != outs) continue;
        if (type.base == BaseType::kTensor) {
          if (type.is_mutable && !type.is_list && !type.optional)
            shim::Unwrap(static_cast<AtenTensorHandle>(ours[next])).CheckWritable();
          theirs[next] =
              translation.Translate(ours[next], type, reinterpret_cast<size_t>(ours[next + 1]));
        }
        next += WordsOf(type);
      }
    }
    // A function that returns the tensors that it writes to has no parameters for them.
    std::vector<size_t> places;
    std::array<TheirTensor*, kMaxWords> results{};
    for (const OpType& type : target.schema.results) {
      if (type.base == BaseType::kTensor && !type.is_mutable)
        theirs[next] = &results[places.emplace_back(next)];
      ++next;
    }
    target.torch->Run([&] { return Call(target.function, theirs, reals); });
    std::vector<std::shared_ptr<TheirTensor>> owned;
    owned.reserve(places.size());
    for (const size_t place : places) owned.push_back(translation.crossing().Own(results[place]));
    std::vector<shim::OwnedHandle> handles;
    handles.reserve(places.size());
    for (const auto& tensor : owned)
      handles.emplace_back(shim::NewHandle(translation.crossing().Take(tensor)));
    for (size_t i = 0; i < places.size(); ++i) {
      if (auto* out = static_cast<AtenTensorHandle*>(ours[places[i]])) *out = handles[i].release();
    }
  }

  // It takes more words from the stack than its caller put there, and passes them on unused.
  template <size_t kSlot>
  [[gnu::no_sanitize_address]] static int32_t Entry(Each<kWord, Word>... words,
                                                    Each<kReal, double>... reals) {
    return Enter(words..., reals..., kSlot);
  }

  [[gnu::noinline]] static int32_t Enter(Each<kWord, Word>... words, Each<kReal, double>... reals,
                                         size_t slot) {
    const Forwarded& target = *forwarded[slot];
    return shim::GuardUnlessStopped(target.name, [&] { Forward(target, {words...}, {reals...}); });
  }
};

using SystemV =
    Convention<std::make_index_sequence<kMaxWords>, std::make_index_sequence<kMaxReals>>;

bool Fits(const schemas::OpSchema& schema) {
  size_t words = schema.results.size();
  size_t reals = 0;
  for (const schemas::OpParameter& parameter : schema.parameters) {
    words += WordsOf(parameter.type);
    reals += WordsOf(parameter.type) == 0 ? 1 : 0;
  }
  return words < kMaxWords && reals <= kMaxReals &&
         std::ranges::none_of(schema.results, &OpType::is_list);
}

}  // namespace

void* ForwardFunction(const Libtorch& torch, void* function, std::string name,
                      schemas::OpSchema schema) {
  static constexpr auto kEntries = []<size_t... kSlot>(std::index_sequence<kSlot...>) {
    return std::array{&SystemV::Entry<kSlot>...};
  }(std::make_index_sequence<kMaxFunctions>());
  const auto slot = static_cast<size_t>(std::ranges::find(forwarded, nullptr) - forwarded.begin());
  if (slot == kMaxFunctions || !Fits(schema)) return nullptr;
  forwarded[slot] = new Forwarded{&torch, function, std::move(name), std::move(schema)};
  return reinterpret_cast<void*>(kEntries[slot]);
}

}  // namespace aoti::proxy::bridge
