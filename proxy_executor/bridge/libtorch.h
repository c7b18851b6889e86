// A loaded libtorch, seen without its headers.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/function_ref.h"

namespace aoti::proxy::bridge {

// What libtorch's handles point to. They are not ours.
struct TheirTensor;
struct TheirList;
struct TheirString;

// A value of PyTorch's stable ABI, whose type a schema gives.
using Value = uint64_t;

// "aten::sort.stable" as "aten::sort" and "stable". It has the layout of c10::OperatorName.
struct OpName {
  explicit OpName(std::string_view whole);

  std::string name;
  std::string overload;
};

class Libtorch {
 public:
  // Loads libtorch_cpu.so for good. Throws if it is too old, or if the process has another.
  explicit Libtorch(const std::string& path);

  // Null if it has no such symbol.
  void* Find(const std::string& symbol) const;

  // Throws libtorch's last error on this thread, unless `status` is 0.
  void Check(int32_t status) const;

  // Check for a call that computes, which gets the threads of this thread's own team.
  void Run(FunctionRef<int32_t()> call) const;

  // Replaces the arguments on `stack` with the results, and takes what the former own.
  void Dispatch(const OpName& op, Value* stack) const;

  std::optional<std::string> SchemaOf(const OpName& op) const;

 private:
  // Converts to the type of whichever function it initialises.
  struct Symbol {
    template <typename Function>
    operator Function*() const {
      return reinterpret_cast<Function*>(address);
    }
    void* address;
  };
  Symbol Need(const char* symbol) const;

  void* handle_;

 public:
  // Its stable C functions.
  int32_t (*const from_blob)(void* data, int64_t rank, const int64_t* sizes, const int64_t* strides,
                             int64_t offset, int32_t dtype, int32_t device_type,
                             int32_t device_index, TheirTensor** result, int32_t layout,
                             const uint8_t* metadata, int64_t metadata_size,
                             void (*deleter)(void*, void*),
                             void* context) = Need("torch_from_blob");
  int32_t (*const delete_tensor)(TheirTensor*) = Need("aoti_torch_delete_tensor_object");
  int32_t (*const copy_handle)(TheirTensor*, TheirTensor**) = Need("aoti_torch_new_tensor_handle");
  int32_t (*const is_defined)(TheirTensor*, bool*) = Need("aoti_torch_is_defined");
  int32_t (*const get_data)(TheirTensor*, void**) = Need("aoti_torch_get_data_ptr");
  int32_t (*const get_rank)(TheirTensor*, int64_t*) = Need("aoti_torch_get_dim");
  int32_t (*const get_sizes)(TheirTensor*, int64_t**) = Need("aoti_torch_get_sizes");
  int32_t (*const get_strides)(TheirTensor*, int64_t**) = Need("aoti_torch_get_strides");
  int32_t (*const get_dtype)(TheirTensor*, int32_t*) = Need("aoti_torch_get_dtype");
  int32_t (*const get_layout)(TheirTensor*, int32_t*) = Need("aoti_torch_get_layout");
  int32_t (*const get_device_type)(TheirTensor*, int32_t*) = Need("aoti_torch_get_device_type");
  int32_t (*const new_list)(size_t, TheirList**) = Need("torch_new_list_reserve_size");
  int32_t (*const push_back)(TheirList*, Value) = Need("torch_list_push_back");
  int32_t (*const list_size)(TheirList*, size_t*) = Need("torch_list_size");
  int32_t (*const list_item)(TheirList*, size_t, Value*) = Need("torch_list_get_item");
  int32_t (*const delete_list)(TheirList*) = Need("torch_delete_list");
  int32_t (*const new_string)(const char*, size_t, TheirString**) = Need("torch_new_string_handle");
  int32_t (*const new_cell)(Value**) = Need("torch_new_stable_ivalue");
  int32_t (*const delete_cell)(Value*) = Need("torch_delete_stable_ivalue");

 private:
  int32_t (*const dispatch_)(const char*, const char*, Value*,
                             uint64_t) = Need("torch_call_dispatcher");
  int32_t (*const get_num_threads_)(uint32_t*) = Need("torch_get_num_threads");
  const char* (*const last_error_)() = Need("torch_exception_get_what_without_backtrace");

  // The stable functions cannot tell an op's schema, so these three of the C++ API do.
  struct OperatorHandle;
  void* (*const dispatcher_)() = Need("_ZN3c1010Dispatcher13realSingletonEv");
  OperatorHandle (*const find_schema_)(void* dispatcher, const OpName&) =
      Need("_ZN3c1010Dispatcher10findSchemaERKNS_12OperatorNameE");
  std::string (*const describe_)(const void* entry) =
      Need("_ZNK3c104impl13OperatorEntry9dumpStateB5cxx11Ev");
};

}  // namespace aoti::proxy::bridge
