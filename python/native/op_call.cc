#include "python/native/op_call.h"

#include <aoti/c/ops.h>
#include <aoti/c/transfer.h>

#include "python/native/borrowed.h"
#include "python/native/hooks.h"
#include "python/native/memory.h"
#include "python/native/run.h"

namespace aoti::python {
namespace {

OwnedTensor CopyOf(const DLManagedTensorVersioned* tensor) {
  DLManagedTensorVersioned* copy = nullptr;
  if (AotiError* error = aoti_tensor_copy(tensor, {kDLCPU, 0}, nullptr, &copy)) RaiseError(error);
  return OwnedTensor(copy);
}

template <typename Item, typename Convert>
Ref ListOf(std::span<const Item> items, const Convert& convert) {
  Ref list(PyList_New(static_cast<Py_ssize_t>(items.size())));
  for (size_t i = 0; list && i < items.size(); ++i) {
    Ref item(convert(items[i]));
    if (!item) return Ref();
    PyList_SetItem(list.get(), static_cast<Py_ssize_t>(i), item.release());
  }
  return list;
}

class OpCall {
 public:
  explicit OpCall(AotiOpContext* context) : context_(context) {}

  // With no exception set after a failure, the host has recorded the reason.
  bool Run(PyObject* function, std::span<const AotiValue> arguments) {
    const Ref list = copies_ ? Arguments(arguments) : Ref();
    const Ref tuple(list ? PyList_AsTuple(list.get()) : nullptr);
    const Ref returned(tuple ? PyObject_CallObject(function, tuple.get()) : nullptr);
    if (!returned || !WriteBack()) return false;
    if (PyTuple_Check(returned.get()) == 0) {
      return returned.get() == Py_None || SetResult(0, returned.get());
    }
    for (Py_ssize_t i = 0; i < PyTuple_Size(returned.get()); ++i) {
      if (!SetResult(i, PyTuple_GetItem(returned.get(), i))) return false;
    }
    return true;
  }

 private:
  Ref Arguments(std::span<const AotiValue> values) {
    return ListOf(values, [this](const AotiValue& value) { return Argument(value); });
  }

  Ref Argument(const AotiValue& value) {
    switch (value.kind) {
      case AOTI_VALUE_NONE:
        return Ref::To(Py_None);
      case AOTI_VALUE_TENSOR:
        return TensorArgument(*value.as.tensor);
      case AOTI_VALUE_FLOAT:
        return Ref(PyFloat_FromDouble(value.as.real));
      case AOTI_VALUE_BOOL:
        return Ref(PyBool_FromLong(value.as.integer));
      case AOTI_VALUE_STRING:
        return Ref(PyUnicode_DecodeUTF8(value.as.string, value.size, "backslashreplace"));
      case AOTI_VALUE_DTYPE:
        return Ref(PyObject_CallFunction(hooks.dtype_name, "l", value.as.integer));
      case AOTI_VALUE_DEVICE:
        return Ref(PyObject_CallFunction(hooks.device_name, "ii", value.as.device.type,
                                         value.as.device.index));
      case AOTI_VALUE_INT_LIST:
        return ListOf(std::span(value.as.integers, value.size), PyLong_FromLong);
      case AOTI_VALUE_FLOAT_LIST:
        return ListOf(std::span(value.as.reals, value.size), PyFloat_FromDouble);
      case AOTI_VALUE_LIST:
        return Arguments({value.as.items, value.size});
      default:
        return Ref(PyLong_FromLong(value.as.integer));
    }
  }

  // The function, or a traceback, may keep a view beyond the call. So each holds its memory.
  Ref TensorArgument(const DLManagedTensorVersioned& tensor) {
    DLManagedTensorVersioned* kept = nullptr;
    if (AotiError* error = aoti_ops_keep_argument(&tensor, &kept)) {
      RaiseError(error);
      return Ref();
    }
    if (kept != nullptr) return AdoptAsArray(OwnedTensor(kept));
    const DLTensor& described = tensor.dl_tensor;
    PyObject* const owner =
        OwnerOfInput(static_cast<char*>(described.data) + described.byte_offset);
    return owner != nullptr ? ViewAsArray(tensor, owner) : CopiedArgument(tensor);
  }

  // For memory that nothing can hold, such as that on the stack of the model's code.
  Ref CopiedArgument(const DLManagedTensorVersioned& tensor) {
    OwnedTensor owned = CopyOf(&tensor);
    if (!owned) return Ref();
    owned->flags = tensor.flags;
    Ref copy = AdoptAsArray(std::move(owned));
    if (!copy || (tensor.flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0) return copy;
    const Ref original = ViewAsArray(tensor, Py_None);
    const Ref pair(original ? PyTuple_Pack(2, original.get(), copy.get()) : nullptr);
    return pair && PyList_Append(copies_.get(), pair.get()) == 0 ? std::move(copy) : Ref();
  }

  bool WriteBack() const {
    return PyList_Size(copies_.get()) == 0 || Call(hooks.write_back, copies_.get());
  }

  bool SetResult(Py_ssize_t index, PyObject* result) const {
    if (result == Py_None) return Give(index, {.kind = AOTI_VALUE_NONE});
    if (PyLong_Check(result) != 0) {
      const int64_t integer = PyLong_AsLong(result);
      return PyErr_Occurred() == nullptr &&
             Give(index, {.kind = AOTI_VALUE_INT, .as = {.integer = integer}});
    }
    const bool is_list = PyList_Check(result) != 0;
    const Ref tensors(is_list ? PyList_AsTuple(result) : PyTuple_Pack(1, result));
    const Ref label(tensors ? PyUnicode_FromFormat("result %zd", index) : nullptr);
    if (!label) return false;
    const Items<OwnedTensor> copies(PyTuple_Size(tensors.get()));
    const Items<AotiValue> items(copies.size());
    if (!copies || !items) return false;
    // The model writes to a result as it likes, and the function may have kept what it returned.
    for (size_t i = 0; i < copies.size(); ++i) {
      PyObject* const tensor = PyTuple_GetItem(tensors.get(), static_cast<Py_ssize_t>(i));
      const std::optional<Library> library = Library::Of(tensor);
      Borrowed borrowed;
      if (!library || !borrowed.Take(tensor, *library, label.get())) return false;
      copies[i] = CopyOf(borrowed.tensor());
      if (!copies[i]) return false;
    }
    for (size_t i = 0; i < items.size(); ++i) {
      items[i] = {.kind = AOTI_VALUE_TENSOR, .as = {.tensor = copies[i].release()}};
    }
    const AotiValue list{
        AOTI_VALUE_LIST, static_cast<uint32_t>(items.size()), {.items = items.data()}};
    return Give(index, is_list ? list : items[0]);
  }

  bool Give(size_t index, const AotiValue& value) const {
    return context_->host->set_result(context_, index, &value) == 0;
  }

  AotiOpContext* context_;
  Ref copies_{PyList_New(0)};  // (original, copy) for each copy that the function may write to.
};

// An exception cannot cross the library, so it waits for its run to end.
int32_t FailWith(AotiOpContext* context, Ref exception) {
  const Ref name(
      PyObject_GetAttrString(reinterpret_cast<PyObject*>(Py_TYPE(exception.get())), "__name__"));
  const Ref text(name ? PyUnicode_FromFormat("%S: %S", name.get(), exception.get()) : nullptr);
  if (PyErr_Occurred() != nullptr && PyErr_ExceptionMatches(PyExc_Exception) == 0) {
    exception = TakeException();  // Ctrl-C, in the exception's own `__str__`.
  }
  PyErr_Clear();
  const Ref message(
      PyUnicode_AsEncodedString(text ? text.get() : name.get(), "utf-8", "backslashreplace"));
  PyErr_Clear();
  if (PyObject_SetAttrString(hooks.thread, "cause", exception.get()) != 0) PyErr_Clear();
  return context->host->fail(context, message ? PyBytes_AsString(message.get()) : "MemoryError");
}

}  // namespace

int32_t CallOp(void* function, AotiOpContext* context, const AotiValue* arguments,
               size_t num_arguments) {
  const HoldingGil gil;
  if (OpCall(context).Run(static_cast<PyObject*>(function), {arguments, num_arguments})) return 0;
  Ref exception = TakeException();
  return exception ? FailWith(context, std::move(exception)) : 1;
}

}  // namespace aoti::python
