// Holds an instance's calls to the model's size rules.
#pragma once

#include <cstdint>
#include <set>
#include <string_view>
#include <vector>

#include "formats/bounds/claims.h"

namespace aoti::runner {

// The combinations of sizes that have been proved safe, so that each is proved once.
class ProvedSizes {
 public:
  // Does not allocate.
  bool Contains(const std::vector<int64_t>& key) {
    if (last_ != nullptr && *last_ == key) [[likely]]
      return true;
    return ContainsOther(key);
  }

  // It forgets them all when it holds several thousand.
  void Add(const std::vector<int64_t>& key);

 private:
  bool ContainsOther(const std::vector<int64_t>& key);

  std::set<std::vector<int64_t>> proved_;
  const std::vector<int64_t>* last_ = nullptr;
};

// While it lives, checks claims on the whole numbers that this thread's run reads from its tensors.
// The read that breaks one fails, and with it the run.
class FoundSizeCheck {
 public:
  FoundSizeCheck(const formats::bounds::Claims& claims, const formats::bounds::CallSizes& call);
  FoundSizeCheck(const FoundSizeCheck&) = delete;
  FoundSizeCheck& operator=(const FoundSizeCheck&) = delete;
  ~FoundSizeCheck();

  // What a model with such claims is to call in place of the shim's function; null for the others.
  static void* FindHook(std::string_view name);

  // Throws if a claim is broken.
  static void Report(int64_t number);

 private:
  const formats::bounds::Claims& claims_;
  formats::bounds::CallSizes call_;
  std::vector<int64_t> found_;
  FoundSizeCheck* outer_;
};

}  // namespace aoti::runner
