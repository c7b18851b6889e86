// Lists, strings and the cells of optionals.

#include <cstddef>
#include <memory>
#include <string>

#include "aoti_shim/exports/adapter.h"
#include "proxy_executor/stable/values.h"
#include "schemas/fail.h"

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

}  // namespace aoti::proxy::stable
