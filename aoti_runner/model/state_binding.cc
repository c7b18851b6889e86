#include "aoti_runner/model/state_binding.h"

#include <algorithm>
#include <utility>

#include "aoti_shim/link/model_team.h"

namespace aoti::runner {
namespace {

[[gnu::tls_model("initial-exec")]] thread_local StateBinding::Search* current_search = nullptr;

constexpr std::string_view kNew = "_Znwm";
constexpr std::string_view kDelete = "_ZdlPv";
constexpr std::string_view kSizedDelete = "_ZdlPvm";

// What the model would have got for that import.
template <const std::string_view& kName, typename Function>
Function* Usual() {
  static const auto function = reinterpret_cast<Function*>(shim::FindModelTeamHook(kName));
  return function;
}

}  // namespace

StateBinding::Search::Search(size_t num_constants)
    : table_bytes_(num_constants * sizeof(Row)), outer_(std::exchange(current_search, this)) {}

StateBinding::Search::~Search() { current_search = outer_; }

void* StateBinding::Search::FindHook(std::string_view name) {
  if (name == kNew) return reinterpret_cast<void*>(&New);
  if (name == kDelete) return reinterpret_cast<void*>(&Delete<>);
  return name == kSizedDelete ? reinterpret_cast<void*>(&Delete<size_t>) : nullptr;
}

void* StateBinding::Search::New(size_t size) {
  const auto allocate = Usual<kNew, void*(size_t)>();
  Search* const search = current_search;
  if (search == nullptr || size != search->table_bytes_) [[likely]]
    return allocate(size);
  void*& block = search->blocks_.emplace_back();
  block = allocate(size);
  std::fill_n(static_cast<std::byte*>(block), size, std::byte{0});
  return block;
}

template <typename... Size>
void StateBinding::Search::Delete(void* block, Size... size) noexcept {
  if (current_search != nullptr) [[unlikely]]
    std::erase(current_search->blocks_, block);
  if constexpr (sizeof...(size) == 0) {
    Usual<kDelete, void(void*)>()(block);
  } else {
    Usual<kSizedDelete, void(void*, size_t)>()(block, size...);
  }
}

StateBinding::StateBinding(const Search& search, std::span<const Weight> weights,
                           std::span<const size_t> rows) {
  if (std::ranges::none_of(weights, [](const Weight& w) { return w.buffer.has_value(); })) return;
  const auto is_table = [&](void* block) {
    return block != nullptr &&
           std::ranges::equal(weights, rows, [&](const Weight& weight, size_t row) {
             if (row >= search.table_bytes_ / sizeof(Row)) return false;
             const Row& entry = static_cast<Row*>(block)[row];
             return weight.value.numel() == 0 ||
                    (entry.handle != nullptr && entry.data == weight.value.data());
           });
  };
  is_found_ = std::ranges::count_if(search.blocks_, is_table) == 1;
  if (!is_found_) return;
  Row* const table = static_cast<Row*>(*std::ranges::find_if(search.blocks_, is_table));
  for (size_t i = 0; i < weights.size(); ++i) {
    if (weights[i].buffer) rows_.push_back(&table[rows[i]]);
  }
}

// The handle changes too, as operators read that, and the model may fill its table from it again.
void StateBinding::Swap(std::span<shim::Storage> slots) const noexcept {
  for (size_t i = 0; i < slots.size(); ++i) {
    Row& row = *rows_[i];
    row.handle->SwapStorage(slots[i]);
    row.data = row.handle->data();
  }
}

}  // namespace aoti::runner
