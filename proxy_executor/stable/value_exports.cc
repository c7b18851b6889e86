// Lists, strings, symbolic integers, generators and the cells of optionals.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "aoti_shim/adapter/adapter.h"
#include "base/fail.h"
#include "proxy_executor/stable/values.h"

struct AtenGeneratorOpaque;

namespace aoti::proxy::stable {
namespace {

using shim::Guard;

template <typename T>
T& Deref(T* handle) {
  if (handle == nullptr) Fail(ErrorCode::kInvalidArgument, "got a null handle");
  return *handle;
}

Value& Item(List* list, size_t index) {
  if (index >= Deref(list).size()) {
    Fail(ErrorCode::kInvalidArgument, "index ", index, " is outside a list of ", list->size());
  }
  return (*list)[index];
}

AOTITorchError RefuseGenerator(const char* function) {
  return Guard(function, [] {
    Fail(ErrorCode::kInvalidArgument, "got a generator, and a compiled model passes none");
  });
}

}  // namespace

AOTI_SHIM_FUNCTION(AOTITorchError, torch_new_list_reserve_size, size_t capacity, List** out) {
  *out = nullptr;
  return Guard("new_list", [&] {
    auto list = std::make_unique<List>();
    list->reserve(capacity);
    *out = list.release();
  });
}

AOTI_SHIM_FUNCTION(AOTITorchError, torch_list_size, List* list, size_t* out) {
  return Guard("list_size", [&] { *out = Deref(list).size(); });
}

AOTI_SHIM_FUNCTION(AOTITorchError, torch_list_get_item, List* list, size_t index, Value* out) {
  return Guard("list_get_item", [&] { *out = Item(list, index); });
}

AOTI_SHIM_FUNCTION(AOTITorchError, torch_list_set_item, List* list, size_t index, Value item) {
  return Guard("list_set_item", [&] { Item(list, index) = item; });
}

AOTI_SHIM_FUNCTION(AOTITorchError, torch_list_push_back, List* list, Value item) {
  return Guard("list_push_back", [&] { Deref(list).push_back(item); });
}

// The caller has taken the items.
AOTI_SHIM_FUNCTION(AOTITorchError, torch_delete_list, List* list) {
  delete list;
  return shim::kSuccess;
}

AOTI_SHIM_FUNCTION(AOTITorchError, torch_new_string_handle, const char* data, size_t length,
                   std::string** out) {
  return Guard("new_string", [&] { *out = new std::string(std::string_view(data, length)); });
}

AOTI_SHIM_FUNCTION(AOTITorchError, torch_string_length, std::string* text, size_t* out) {
  return Guard("string_length", [&] { *out = Deref(text).size(); });
}

AOTI_SHIM_FUNCTION(AOTITorchError, torch_string_c_str, std::string* text, const char** out) {
  return Guard("string_c_str", [&] { *out = Deref(text).c_str(); });
}

AOTI_SHIM_FUNCTION(AOTITorchError, torch_delete_string, std::string* text) {
  delete text;
  return shim::kSuccess;
}

AOTI_SHIM_FUNCTION(AOTITorchError, torch_new_stable_ivalue, Value** out) {
  return Guard("new_stable_ivalue", [&] { *out = new Value(0); });
}

AOTI_SHIM_FUNCTION(AOTITorchError, torch_delete_stable_ivalue, Value* cell) {
  return Guard("delete_stable_ivalue", [&] { delete &Deref(cell); });
}

// A SymInt's word is the integer itself from -2^62 up. What the words below that mean is left to
// the runtime. Nothing is symbolic here, so those too are the integers themselves, which own
// nothing. Libraries that pass a SymInt as a word and those that pass an int64_t then agree.
AOTI_SHIM_FUNCTION(AOTITorchError, torch_symint_from_int, int64_t value, int64_t* word) {
  *word = value;
  return shim::kSuccess;
}

AOTI_SHIM_FUNCTION(AOTITorchError, torch_symint_guard_int, int64_t word, const char* /*file*/,
                   int64_t /*line*/, int64_t* value) {
  *value = word;
  return shim::kSuccess;
}

AOTI_SHIM_FUNCTION(AOTITorchError, torch_symint_maybe_as_int, int64_t word, int64_t* value,
                   bool* has_value) {
  *value = word;
  *has_value = true;
  return shim::kSuccess;
}

AOTI_SHIM_FUNCTION(AOTITorchError, torch_incref_symint, int64_t /*word*/) { return shim::kSuccess; }

AOTI_SHIM_FUNCTION(AOTITorchError, torch_decref_symint, int64_t /*word*/) { return shim::kSuccess; }

// A compiled model passes None for every "Generator?", and nothing else makes one. A library whose
// op takes one still imports these, and no handle that it could give them is valid.
AOTI_SHIM_FUNCTION(AOTITorchError, torch_new_generator_handle, AtenGeneratorOpaque* /*generator*/,
                   AtenGeneratorOpaque** out) {
  *out = nullptr;
  return RefuseGenerator("new_generator_handle");
}

AOTI_SHIM_FUNCTION(AOTITorchError, torch_generator_get_device, AtenGeneratorOpaque* /*generator*/,
                   int32_t* /*device_type*/, int32_t* /*device_index*/) {
  return RefuseGenerator("generator_get_device");
}

AOTI_SHIM_FUNCTION(AOTITorchError, torch_delete_generator, AtenGeneratorOpaque* generator) {
  return generator == nullptr ? shim::kSuccess : RefuseGenerator("delete_generator");
}

}  // namespace aoti::proxy::stable
