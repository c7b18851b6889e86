#include "python/native/run.h"

#include <aoti/c/model.h>

#include <cstdint>
#include <ctime>

#include "python/native/borrowed.h"
#include "python/native/handle.h"
#include "python/native/hooks.h"
#include "python/native/library.h"
#include "python/native/memory.h"

namespace aoti::python {
namespace {

// The one on which Python handles signals.
uint64_t main_thread = 0;

// Runs Python's signal handlers during a run, which ends if one of them raises.
class SignalWatch {
 public:
  static int32_t ShouldStop(void* state) {
    return static_cast<SignalWatch*>(state)->Poll() ? 1 : 0;
  }

  Ref TakeRaised() { return std::move(raised_); }

 private:
  // Getting the GIL from a busy thread takes 5 ms.
  static constexpr int64_t kMillisecondsBetweenPolls = 200;

  bool Poll() {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    const int64_t now = time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
    if (now < next_poll_) return false;
    if (std::exchange(next_poll_, now + kMillisecondsBetweenPolls) == 0) return false;
    const HoldingGil gil;
    if (PyErr_CheckSignals() != 0) raised_ = TakeException();
    return static_cast<bool>(raised_);
  }

  int64_t next_poll_ = 0;
  Ref raised_;
};

// The inputs of the runs that this thread is in. An op may run a model in turn.
class CurrentInputs {
 public:
  explicit CurrentInputs(std::span<const Borrowed> inputs)
      : inputs_(inputs), outer_(std::exchange(innermost_, this)) {}
  CurrentInputs(const CurrentInputs&) = delete;
  CurrentInputs& operator=(const CurrentInputs&) = delete;
  ~CurrentInputs() { innermost_ = outer_; }

  static PyObject* OwnerOf(const void* address) {
    if (innermost_ == nullptr) return nullptr;
    for (const Borrowed& input : innermost_->inputs_) {
      if (input.Spans(address)) return input.owner();
    }
    return nullptr;
  }

 private:
  static inline thread_local const CurrentInputs* innermost_ = nullptr;
  std::span<const Borrowed> inputs_;
  const CurrentInputs* outer_;
};

// One call of aoti_model_run.
class Invocation {
 public:
  // The model, the session, the options, the inputs, and whether to watch for signals.
  static constexpr int kNumArguments = 5;

  bool Read(PyObject* const* arguments) {
    void* session = nullptr;
    if (!ReadHandle(arguments[0], "model", &model_)) return false;
    if (!ReadHandle(arguments[1], "session", &session)) return false;
    options_.session = static_cast<AotiSession*>(session);
    if (arguments[2] != Py_None && !ReadOptions(arguments[2])) return false;
    watches_signals_ = arguments[4] == Py_True && PyThread_get_thread_ident() == main_thread;
    inputs_ = Ref(PySequence_Tuple(arguments[3]));
    return static_cast<bool>(inputs_);
  }

  void set_stream(void* stream) { options_.stream = stream; }
  size_t num_inputs() const { return PyTuple_Size(inputs_.get()); }
  PyObject* input(size_t index) const {
    return PyTuple_GetItem(inputs_.get(), static_cast<Py_ssize_t>(index));
  }

  // Returns a list with `convert(output)` or None for each output.
  template <typename Convert>
  Ref Run(const Items<const DLManagedTensorVersioned*>& inputs, const Convert& convert) {
    auto* const model = static_cast<AotiModel*>(model_);
    const size_t count = model != nullptr ? aoti_model_signature(model)->num_outputs : 0;
    const Items<DLManagedTensorVersioned*> outputs(count);
    if (!outputs) return Ref();
    SignalWatch signals;
    AotiRunOptions options = options_;
    if (watches_signals_) {
      options.should_stop = SignalWatch::ShouldStop;
      options.should_stop_state = &signals;
    }
    AotiError* error = nullptr;
    {
      const WithoutGil running;
      error = aoti_model_run(model, &options, inputs.data(), inputs.size(), outputs.data(), count);
    }
    Ref list;
    if (Ref raised = signals.TakeRaised()) {
      aoti_error_release(error);
      Raise(std::move(raised));
    } else if (error != nullptr) {
      RaiseError(error);
    } else {
      list = Ref(PyList_New(static_cast<Py_ssize_t>(count)));
    }
    for (Py_ssize_t index = 0; DLManagedTensorVersioned* const each : outputs.span()) {
      OwnedTensor output(each);
      if (!list) continue;
      Ref item = output ? convert(std::move(output)) : Ref::To(Py_None);
      if (!item || PyList_SetItem(list.get(), index++, item.release()) != 0) list = Ref();
    }
    return list;
  }

 private:
  bool ReadOptions(PyObject* options) {
    PyObject* seed = nullptr;
    PyObject* cancellation = nullptr;
    if (PyArg_ParseTuple(options, "iOlO", &options_.num_threads, &seed, &options_.timeout_ns,
                         &cancellation) == 0) {
      return false;
    }
    if (seed != Py_None) {
      seed_ = PyLong_AsUnsignedLongLong(seed);
      options_.seed = &seed_;
    }
    void* address = nullptr;
    if (PyErr_Occurred() != nullptr || !ReadHandle(cancellation, "cancellation", &address))
      return false;
    options_.cancellation = static_cast<const AotiCancellation*>(address);
    return true;
  }

  void* model_ = nullptr;
  AotiRunOptions options_{.struct_size = sizeof(AotiRunOptions)};
  uint64_t seed_ = 0;
  bool watches_signals_ = false;
  Ref inputs_;  // A tuple, which no other thread can change.
};

bool HasCount(Py_ssize_t count, Py_ssize_t expected) {
  if (count != expected) PyErr_Format(PyExc_TypeError, "expected %zd arguments", expected);
  return count == expected;
}

}  // namespace

PyObject* Run(PyObject* /*module*/, PyObject* const* arguments, Py_ssize_t count) {
  Invocation call;
  if (!HasCount(count, Invocation::kNumArguments + 1) || !call.Read(arguments)) return nullptr;
  PyObject* const labels = arguments[Invocation::kNumArguments];
  const Items<Borrowed> borrowed(call.num_inputs());
  const Items<const DLManagedTensorVersioned*> inputs(borrowed.size());
  if (!borrowed || !inputs) return nullptr;
  Library first;
  for (size_t i = 0; i < inputs.size(); ++i) {
    PyObject* const label = PyTuple_GetItem(labels, static_cast<Py_ssize_t>(i));
    std::optional<Library> library = label != nullptr ? Library::Of(call.input(i)) : std::nullopt;
    if (!library || !borrowed[i].Take(call.input(i), *library, label)) return nullptr;
    inputs[i] = borrowed[i].tensor();
    if (i == 0) first = *std::move(library);
  }
  const CurrentInputs current(borrowed.span());
  return call.Run(inputs, [&](OwnedTensor output) { return first.ToTensor(std::move(output)); })
      .release();
}

PyObject* RunDescribed(PyObject* /*module*/, PyObject* const* arguments, Py_ssize_t count) {
  Invocation call;
  if (!HasCount(count, Invocation::kNumArguments + 1) || !call.Read(arguments)) return nullptr;
  call.set_stream(PyLong_AsVoidPtr(arguments[Invocation::kNumArguments]));
  const Items<const DLManagedTensorVersioned*> inputs(call.num_inputs());
  for (size_t i = 0; i < inputs.size(); ++i) {
    inputs[i] = static_cast<const DLManagedTensorVersioned*>(PyLong_AsVoidPtr(call.input(i)));
  }
  return PyErr_Occurred() != nullptr ? nullptr : call.Run(inputs, Adopt).release();
}

PyObject* SetMainThread(PyObject* /*module*/, PyObject* identity) {
  main_thread = PyLong_AsUnsignedLong(identity);
  return PyErr_Occurred() != nullptr ? nullptr : Py_NewRef(Py_None);
}

PyObject* OwnerOfInput(const void* address) { return CurrentInputs::OwnerOf(address); }

}  // namespace aoti::python
