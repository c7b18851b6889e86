// Holds an instance's calls to the model's size rules.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "schemas/bounds/claims.h"

namespace aoti::runner {

// Proves the claims once for each combination of sizes, and remembers that.
class SizeCheck {
 public:
  // `claims` must outlive it.
  explicit SizeCheck(const schemas::bounds::Claims& claims) : claims_(claims) {}

  bool is_needed() const { return !claims_.empty(); }

  // `key` tells `call` from any other. Allocates only for a key that is new.
  std::optional<schemas::bounds::Claims::Breach> FindBreach(
      const std::vector<int64_t>& key, const schemas::bounds::CallSizes& call) {
    if (last_ != nullptr && *last_ == key) [[likely]]
      return std::nullopt;
    return FindBreachOfOther(key, call);
  }

 private:
  std::optional<schemas::bounds::Claims::Breach> FindBreachOfOther(
      const std::vector<int64_t>& key, const schemas::bounds::CallSizes& call);

  const schemas::bounds::Claims& claims_;
  std::set<std::vector<int64_t>> proved_;
  const std::vector<int64_t>* last_ = nullptr;
};

// While it lives, checks claims on the whole numbers that this thread's run reads from its tensors.
// The read that breaks one fails, and with it the run.
class FoundSizeCheck {
 public:
  FoundSizeCheck(const schemas::bounds::Claims& claims, const schemas::bounds::CallSizes& call);
  FoundSizeCheck(const FoundSizeCheck&) = delete;
  FoundSizeCheck& operator=(const FoundSizeCheck&) = delete;
  ~FoundSizeCheck();

  // What a model with such claims is to call in place of the shim's function; null for the others.
  static void* FindHook(std::string_view name);

  // Throws if a claim is broken.
  static void Report(int64_t number);

 private:
  const schemas::bounds::Claims& claims_;
  schemas::bounds::CallSizes call_;
  std::vector<int64_t> found_;
  FoundSizeCheck* outer_;
};

}  // namespace aoti::runner
