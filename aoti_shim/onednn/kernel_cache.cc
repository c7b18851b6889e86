#include "aoti_shim/onednn/kernel_cache.h"

#include <bit>

namespace aoti::shim::onednn {

KernelKey::KernelKey(const Problem& problem, const Window& window, int threads) {
  Add({threads, static_cast<int64_t>(problem.prepacked)});
  for (const Operand* operand : {&problem.input, &problem.weight, &problem.bias, &problem.output}) {
    Add({static_cast<int64_t>(operand->dtype), static_cast<int64_t>(operand->sizes.size())});
    Add(operand->sizes);
    Add(operand->strides);
  }
  const auto& [accumulate, activation] = problem.epilogue;
  Add({static_cast<int64_t>(accumulate), static_cast<int64_t>(activation.kind),
       std::bit_cast<int32_t>(activation.alpha), std::bit_cast<int32_t>(activation.beta)});
  Add({window.groups, static_cast<int64_t>(window.transposed)});
  Add(window.stride);
  Add(window.padding);
  Add(window.dilation);
  Add(window.output_padding);
}

void KernelKey::Add(Span<int64_t> values) {
  for (const int64_t value : values) words_.at(size_++) = value;
}

std::shared_ptr<const Kernel> KernelCache::Find(std::string_view key) {
  const std::scoped_lock lock(mutex_);
  const auto found = index_.find(key);
  if (found == index_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, found->second);
  return found->second->kernel;
}

void KernelCache::Insert(std::string_view key, const std::shared_ptr<const Kernel>& kernel) {
  std::list<Entry> entry = {{std::string(key), kernel}};
  const std::scoped_lock lock(mutex_);
  if (!index_.try_emplace(entry.front().key, entry.begin()).second) return;
  entries_.splice(entries_.begin(), entry);
  if (entries_.size() > capacity_) {
    index_.erase(entries_.back().key);
    entries_.pop_back();
  }
}

}  // namespace aoti::shim::onednn
