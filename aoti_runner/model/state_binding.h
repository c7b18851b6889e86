// Points an instance at a session's buffers for the length of a run.
//
// Generated code reads each weight from a table of pairs: its handle, and the address of its first
// element. PyTorch's function for changing that table looks every weight up by name, which takes
// longer than a small model's run. So we find the table, among the heap blocks that the model
// allocates as it is created, and write the few entries ourselves.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "aoti_runner/weights/weights.h"
#include "aoti_shim/core/tensor.h"

namespace aoti::runner {

class StateBinding {
 public:
  // While this exists, it notes the blocks of a table's size that this thread's model holds.
  class Search {
   public:
    explicit Search(size_t num_constants);
    Search(const Search&) = delete;
    Search& operator=(const Search&) = delete;
    ~Search();

    // The stand-in for an import of a model that has state, or null if it needs none.
    static void* FindHook(std::string_view name);

   private:
    friend StateBinding;

    static void* New(size_t size);
    template <typename... Size>
    static void Delete(void* block, Size... size) noexcept;

    size_t table_bytes_;
    std::vector<void*> blocks_;
    Search* outer_;
  };

  // The instance's buffers are `slots` for a scope. Those hold its own meanwhile.
  class Scope {
   public:
    Scope(const StateBinding& binding, std::span<shim::Storage> slots) noexcept
        : binding_(binding), slots_(slots) {
      binding_.Swap(slots_);
    }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { binding_.Swap(slots_); }

   private:
    const StateBinding& binding_;
    std::span<shim::Storage> slots_;
  };

  StateBinding() = default;
  // `rows` says where each of `weights` is in the table, which lists folded constants too.
  StateBinding(const Search& search, std::span<const Weight> weights, std::span<const size_t> rows);

  // False if the model has buffers, and no table that is laid out as we know it.
  bool is_found() const { return is_found_; }

 private:
  struct Row {
    shim::Tensor* handle;
    void* data;
  };

  void Swap(std::span<shim::Storage> slots) const noexcept;

  std::vector<Row*> rows_;  // One for each slot.
  bool is_found_ = true;
};

}  // namespace aoti::runner
