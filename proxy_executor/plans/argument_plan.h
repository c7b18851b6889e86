#pragma once

#include <aoti/c/plugin.h>

#include <cstddef>
#include <cstdint>
#include <list>
#include <span>
#include <string>
#include <vector>

#include "aoti_shim/adapter/adapter.h"
#include "schemas/op_calls.h"
#include "schemas/op_schema.h"

namespace aoti::proxy {

// How to make an op's arguments from the two arrays that a call passes: values
// that are filled in at load, and the places to patch. Immutable.
class ArgumentPlan {
 public:
  // Throws kInvalidArgument with each way in which the node does not fit.
  ArgumentPlan(const schemas::fb::Node& node, const schemas::OpSchema& schema);
  ArgumentPlan(ArgumentPlan&&) noexcept = default;

  // How many of a call's leading ints and handles are arguments.
  size_t num_ints() const { return num_ints_; }
  size_t num_tensors() const { return tensors_.size(); }
  // Some PyTorch versions also pass the ints among the defaults that the node
  // omits. This is how many ints there are then.
  size_t num_ints_with_defaults() const { return num_ints_with_defaults_; }

  // For each argument: the schema's name for it, or else the node's.
  const std::vector<const char*>& names() const { return names_; }

  // The room that Fill needs: the arguments, then the items of their lists.
  size_t num_values() const { return values_.size(); }

  // Returns the arguments, which point into all four arrays. `descriptions` has
  // room for num_tensors().
  std::span<const AotiValue> Fill(const int64_t* ints, bool with_defaults,
                                  const AtenTensorHandle* handles, AotiValue* values,
                                  DLManagedTensorVersioned* descriptions) const;

 private:
  struct IntPatch {
    size_t value;
    size_t slot;
    size_t slot_with_defaults;
  };
  struct TensorPatch {  // The nth takes the nth handle.
    size_t value;
    bool writable;
  };
  struct ListPatch {
    size_t value;
    size_t first_item;
  };

  void PlanGiven(size_t value, const schemas::fb::Argument& argument, const schemas::OpType& type);
  void PlanElement(size_t value, const schemas::fb::Argument& argument, uint32_t index,
                   const schemas::OpType& type);
  void PlanDefault(size_t value, const schemas::Literal& literal, const schemas::OpType& type);
  void TakeInts(size_t value, size_t count);
  // Returns the index of the first item.
  size_t AddList(size_t value, size_t length);
  AotiValue KeepString(std::string_view text);
  AotiValue KeepFloats(std::vector<double> numbers);

  size_t num_arguments_;
  size_t num_ints_ = 0;
  size_t num_ints_with_defaults_ = 0;
  std::vector<AotiValue> values_;
  std::vector<const char*> names_;
  std::vector<IntPatch> ints_;
  std::vector<TensorPatch> tensors_;
  std::vector<ListPatch> lists_;
  // What `values_` and `names_` point to. Moving these containers moves no element.
  std::list<std::string> strings_;
  std::vector<std::vector<int64_t>> int_lists_;
  std::vector<std::vector<double>> float_lists_;
};

}  // namespace aoti::proxy
