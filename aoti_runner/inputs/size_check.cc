#include "aoti_runner/inputs/size_check.h"

#include <utility>

#include "aoti_shim/adapter/followed_call.h"
#include "base/fail.h"

namespace aoti::runner {
namespace {

using formats::bounds::CallSizes;
using formats::bounds::Claims;

constexpr size_t kMaxRemembered = 4096;

thread_local FoundSizeCheck* current_check = nullptr;

template <const std::string_view& kName, typename Number, typename... Arguments>
constexpr auto kReporting =
    &shim::Followed<kName, FoundSizeCheck::Report, Number, AtenTensorHandle, Arguments...>::Call;

constexpr std::string_view kItem64 = "aoti_torch_item_int64";
constexpr std::string_view kItem32 = "aoti_torch_item_int32";
constexpr std::string_view kSize = "aoti_torch_get_size";

}  // namespace

bool ProvedSizes::ContainsOther(const std::vector<int64_t>& key) {
  const auto found = proved_.find(key);
  last_ = found != proved_.end() ? &*found : nullptr;
  return last_ != nullptr;
}

void ProvedSizes::Add(const std::vector<int64_t>& key) {
  last_ = nullptr;
  if (proved_.size() == kMaxRemembered) proved_.clear();
  last_ = &*proved_.insert(key).first;
}

FoundSizeCheck::FoundSizeCheck(const Claims& claims, const CallSizes& call)
    : claims_(claims), call_(call), outer_(std::exchange(current_check, this)) {}

FoundSizeCheck::~FoundSizeCheck() { current_check = outer_; }

void* FoundSizeCheck::FindHook(std::string_view name) {
  if (name == kItem64) return reinterpret_cast<void*>(kReporting<kItem64, int64_t>);
  if (name == kItem32) return reinterpret_cast<void*>(kReporting<kItem32, int32_t>);
  if (name != kSize) return nullptr;
  return reinterpret_cast<void*>(kReporting<kSize, int64_t, int64_t>);
}

void FoundSizeCheck::Report(int64_t number) {
  FoundSizeCheck* const check = current_check;
  if (check == nullptr) return;  // It is folding its constants.
  check->found_.push_back(number);
  check->call_.found = check->found_;
  if (check->claims_.FindBreach(check->call_)) {
    Fail(ErrorCode::kModelFailed, "integer division by zero: the model read ", number,
         " from a tensor, and would divide a size by it");
  }
}

}  // namespace aoti::runner
