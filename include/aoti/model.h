/// @file
/// Loads and runs a model: RAII over <aoti/c/model.h>, which gives the contracts.
/// Failures throw aoti::Error.
///
///     aoti::Model model("mlp.pt2");
///     std::vector<float> x(8 * 10);
///     std::vector<aoti::Tensor> y = model.Run({aoti::Tensor::Borrow(x.data(), {8, 10})});
///     const float* scores = y[0].data<float>();
#pragma once

#include <aoti/c/model.h>
#include <aoti/error.h>
#include <aoti/scratch_array.h>
#include <aoti/span.h>
#include <aoti/tensor.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace aoti {

/// Turns the result of a C API call into an exception, and frees it.
inline void ThrowIfError(AotiError* error) {
  if (error == nullptr) return;
  const std::unique_ptr<AotiError, void (*)(AotiError*)> owner(error, aoti_error_release);
  throw Error(static_cast<ErrorCode>(aoti_error_code(error)), aoti_error_message(error));
}

/// See AotiWeightValue. It borrows the tensor.
struct WeightValue {
  std::string name;
  TensorView tensor;
};

/// See AotiObserveOptions. An empty switch inherits.
struct ObserveOptions {
  std::optional<bool> trace;
  std::optional<bool> check_nan;
  std::optional<bool> timing;
  std::vector<AotiObserver*> observers;  ///< From aoti::Observer::get().
  int64_t (*clock)(void* state) = nullptr;
  void* clock_state = nullptr;
};

/// See AotiLoadOptions. An empty string or 0 is the default.
struct LoadOptions {
  std::string model_name;
  std::string device;
  int32_t num_threads = 0;
  bool fallback_checks = true;
  const AotiOps* ops = nullptr;  ///< From aoti::Ops::get().
  std::string nodes_path;
  std::string nodes_json;
  std::optional<uint64_t> seed;
  size_t max_instances = 0;
  std::string tuning_path;
  std::vector<WeightValue> weights;
  bool ignore_unknown_weights = false;
  std::string label;
  ObserveOptions observe;
  bool cuda_tf32 = false;
  bool cuda_graph = false;
  bool cuda_shared_workspace = false;
  std::string precision;
  /// If set, `weights` are lent and not copied; see UpdateOptions::lender.
  std::shared_ptr<const void> weight_lender;
};

/// See AotiRunOptions.
struct RunOptions {
  void* stream = nullptr;
  int32_t num_threads = 0;
  std::optional<uint64_t> seed = std::nullopt;
  const ObserveOptions* observe = nullptr;
  AotiTiming* timing = nullptr;    ///< An aoti::Timing, from <aoti/counters.h>.
  AotiSession* session = nullptr;  ///< From aoti::Session::get().
  /// One that is not positive has passed already.
  std::optional<std::chrono::nanoseconds> timeout = std::nullopt;
  const AotiCancellation* cancellation = nullptr;  ///< From aoti::Cancellation::get().
  int32_t (*should_stop)(void* state) = nullptr;
  void* should_stop_state = nullptr;
};

namespace detail {

inline const char* NullIfEmpty(const std::string& text) {
  return text.empty() ? nullptr : text.c_str();
}

// Weights as the C API takes them. With a lender, each tensor is one that the library can own.
class WeightArguments {
 public:
  WeightArguments(const std::vector<WeightValue>& values,
                  const std::shared_ptr<const void>& lender) {
    for (const WeightValue& value : values) {
      const DLManagedTensorVersioned* tensor = &value.tensor.dlpack();
      if (lender) {
        Loan& loan = *loans_.emplace_back(std::make_unique<Loan>(Loan{*tensor, lender}));
        loan.tensor.manager_ctx = &loan;
        loan.tensor.deleter = [](DLManagedTensorVersioned* self) {
          delete static_cast<Loan*>(self->manager_ctx);
        };
        tensor = &loan.tensor;
      }
      entries_.push_back({value.name.c_str(), tensor});
    }
  }

  const std::vector<AotiWeightValue>& entries() const { return entries_; }

  // Call it once the library has accepted them.
  void HandOver() noexcept {
    for (std::unique_ptr<Loan>& loan : loans_) std::ignore = loan.release();
  }

 private:
  struct Loan {
    DLManagedTensorVersioned tensor;
    std::shared_ptr<const void> lender;
  };

  std::vector<AotiWeightValue> entries_;
  std::vector<std::unique_ptr<Loan>> loans_;
};

inline int32_t ToC(std::optional<bool> on) {
  return !on ? AOTI_SWITCH_INHERIT : *on ? AOTI_SWITCH_ON : AOTI_SWITCH_OFF;
}

inline AotiObserveOptions ToC(const ObserveOptions& options) {
  AotiObserveOptions result{};
  result.struct_size = sizeof(result);
  result.trace = ToC(options.trace);
  result.check_nan = ToC(options.check_nan);
  result.timing = ToC(options.timing);
  result.observers = options.observers.data();
  result.num_observers = options.observers.size();
  result.clock = options.clock;
  result.clock_state = options.clock_state;
  return result;
}

// Without what only a model that runs has use for: `weights` and `observe`.
inline AotiLoadOptions ToC(const LoadOptions& options) {
  AotiLoadOptions result{};
  result.struct_size = sizeof(result);
  result.model_name = NullIfEmpty(options.model_name);
  result.device = NullIfEmpty(options.device);
  result.num_threads = options.num_threads;
  if (!options.fallback_checks) result.flags |= AOTI_LOAD_NO_FALLBACK_CHECKS;
  result.ops = options.ops;
  result.nodes_path = NullIfEmpty(options.nodes_path);
  result.nodes_json = NullIfEmpty(options.nodes_json);
  result.seed = options.seed ? &*options.seed : nullptr;
  result.max_instances = options.max_instances;
  result.tuning_path = NullIfEmpty(options.tuning_path);
  result.label = NullIfEmpty(options.label);
  result.precision = NullIfEmpty(options.precision);
  if (options.ignore_unknown_weights) result.flags |= AOTI_LOAD_IGNORE_UNKNOWN_WEIGHTS;
  if (options.cuda_tf32) result.flags |= AOTI_LOAD_CUDA_TF32;
  if (options.cuda_graph) result.flags |= AOTI_LOAD_CUDA_GRAPH;
  if (options.cuda_shared_workspace) result.flags |= AOTI_LOAD_CUDA_SHARED_WORKSPACE;
  return result;
}

// Calls one of the C API's functions that load a Handle.
template <typename Handle, typename Function, typename... Source>
Handle* Load(const LoadOptions& options, Function load, Source... source) {
  WeightArguments weights(options.weights, options.weight_lender);
  const AotiObserveOptions observe = ToC(options.observe);
  AotiLoadOptions c_options = ToC(options);
  c_options.weights = weights.entries().data();
  c_options.num_weights = weights.entries().size();
  if (options.weight_lender) c_options.flags |= AOTI_LOAD_LEND_WEIGHTS;
  c_options.observe = &observe;
  Handle* handle = nullptr;
  ThrowIfError(load(source..., &c_options, &handle));
  weights.HandOver();
  return handle;
}

// The inputs' names as a caller who uses `given` means them: the signature's own, unless just one
// of its possible lists has all of those that the signature lacks.
inline std::vector<std::string> InputNamesFor(const AotiSignature& signature,
                                              std::vector<std::string> given) {
  std::vector<std::string> own;
  own.reserve(signature.num_inputs);
  for (size_t i = 0; i < signature.num_inputs; ++i) own.emplace_back(signature.inputs[i]->name);
  const auto is_own = [&](const std::string& name) {
    return std::count(own.begin(), own.end(), name) > 0;
  };
  given.erase(std::remove_if(given.begin(), given.end(), is_own), given.end());
  const bool has_lists = signature.struct_size > offsetof(AotiSignature, possible_names);
  if (given.empty() || !has_lists) return own;

  std::vector<std::vector<std::string>> fitting;
  for (size_t i = 0; i < signature.num_possible_names; ++i) {
    const char* const* first = signature.possible_names[i];
    const char* const* last = first + signature.num_inputs;
    const auto is_listed = [&](const std::string& name) {
      return std::count(first, last, name) > 0;
    };
    if (std::all_of(given.begin(), given.end(), is_listed)) fitting.emplace_back(first, last);
  }
  return fitting.size() == 1 ? fitting.front() : own;
}

// Throws unless `inputs` has each input of the signature, and nothing else.
inline std::vector<TensorView> InOrder(const AotiSignature& signature,
                                       const std::map<std::string, TensorView>& inputs) {
  std::vector<std::string> given;
  given.reserve(inputs.size());
  for (const auto& input : inputs) given.push_back(input.first);
  const std::vector<std::string> names = InputNamesFor(signature, given);

  std::vector<TensorView> ordered;
  std::string listed;
  std::string problems;
  for (const std::string& name : names) {
    listed += (listed.empty() ? "" : ", ") + name;
    const auto found = inputs.find(name);
    if (found != inputs.end()) {
      ordered.push_back(found->second);
    } else {
      problems += "; " + name + " is missing";
    }
  }
  for (const std::string& name : given) {
    if (std::count(names.begin(), names.end(), name) == 0) problems += "; " + name + " is unknown";
  }
  if (problems.empty()) return ordered;
  throw Error(ErrorCode::kInvalidArgument, "the model takes (" + listed + ")" + problems);
}

// Takes ownership of a string that the library returned.
inline std::string TakeString(char* string) {
  const std::unique_ptr<char, void (*)(char*)> owner(string, aoti_string_release);
  return owner.get();
}

}  // namespace detail

/// A loaded model, which it closes when destroyed. It can be moved, and not copied. Any number of
/// threads may use its const members at once.
class Model {
 public:
  /// Loads a model, which executes its code.
  ///
  /// @param path A .pt2 package, a folder that holds an unpacked one, or a bare .so.
  /// @param options They are read during the call, and not kept.
  explicit Model(const std::string& path, const LoadOptions& options = {})
      : model_(detail::Load<AotiModel>(options, aoti_model_load, path.c_str())) {}

  /// Takes ownership of the C handle `model`.
  explicit Model(AotiModel* model) noexcept : model_(model) {}

  /// Loads a model from memory.
  ///
  /// @param bytes A .pt2 package or a bare .so. No pointer to them is kept.
  /// @param size Their number.
  /// @param options They are read during the call, and not kept.
  static Model FromMemory(const void* bytes, size_t size, const LoadOptions& options = {}) {
    return Model(detail::Load<AotiModel>(options, aoti_model_load_from_memory, bytes, size));
  }

  /// What it takes and returns. The result lives as long as the model.
  const AotiSignature& signature() const {
    if (!model_) throw Error(ErrorCode::kInvalidArgument, "the model was moved from");
    return *aoti_model_signature(model_.get());
  }

  /// What went wrong at load but left the model usable.
  std::vector<std::string> warnings() const {
    std::vector<std::string> all;
    while (const char* warning = aoti_model_warning(model_.get(), all.size())) {
      all.emplace_back(warning);
    }
    return all;
  }

  /// PyTorch's strings, such as "AOTI_DEVICE_KEY", and those that the owner added.
  std::map<std::string, std::string> metadata() const {
    std::map<std::string, std::string> all;
    for (size_t i = 0; const char* key = aoti_model_metadata_key(model_.get(), i); ++i) {
      size_t size = 0;
      if (const char* value = aoti_model_metadata(model_.get(), key, &size))
        all[key].assign(value, size);
    }
    return all;
  }

  /// The names of the package's extra files, sorted.
  std::vector<std::string> file_names() const {
    std::vector<std::string> all;
    while (const char* name = aoti_model_file_name(model_.get(), all.size()))
      all.emplace_back(name);
    return all;
  }

  /// The bytes of the extra file `name`, which last as long as the model.
  std::string_view File(const std::string& name) const {
    const char* bytes = nullptr;
    size_t size = 0;
    ThrowIfError(aoti_model_file(model_.get(), name.c_str(), &bytes, &size));
    return {bytes, size};
  }

  /// Runs the model once; see aoti_model_run. Any number of threads may call it at once.
  ///
  /// @param inputs In the signature's order. They are borrowed for the call.
  /// @param options For this run alone.
  /// @return The outputs, which own their memory and may outlive the model. One that is None holds
  ///     nothing, and so converts to false.
  std::vector<Tensor> Run(Span<TensorView> inputs, const RunOptions& options = {}) const {
    return RunOn(inputs, options);
  }
  std::vector<Tensor> Run(std::initializer_list<TensorView> inputs,
                          const RunOptions& options = {}) const {
    return RunOn(inputs, options);
  }
  std::vector<Tensor> Run(const std::vector<Tensor>& inputs, const RunOptions& options = {}) const {
    return RunOn(inputs, options);
  }

  /// The same, with the inputs by name: model.RunNamed({{"input_ids", ids}, {"mask", mask}}).
  std::vector<Tensor> RunNamed(const std::map<std::string, TensorView>& inputs,
                               const RunOptions& options = {}) const {
    return RunOn(detail::InOrder(signature(), inputs), options);
  }

  /// Gives the memory that it keeps for its next runs back to the system.
  void ReleaseIdleMemory() const noexcept { aoti_model_release_idle_memory(model_.get()); }

  /// The C handle, which this object still owns.
  AotiModel* get() const noexcept { return model_.get(); }

 private:
  struct Close {
    void operator()(AotiModel* model) const noexcept { aoti_model_release(model); }
  };

  template <typename Inputs>
  std::vector<Tensor> RunOn(const Inputs& inputs, const RunOptions& options) const {
    detail::ScratchArray<const DLManagedTensorVersioned*> c_inputs(inputs.size());
    size_t num_inputs = 0;
    for (const TensorView& input : inputs) c_inputs.data()[num_inputs++] = &input.dlpack();

    // Reserved first, so that nothing can throw while the outputs have no owner.
    const size_t num_outputs = signature().num_outputs;
    std::vector<Tensor> outputs;
    outputs.reserve(num_outputs);
    detail::ScratchArray<DLManagedTensorVersioned*> c_outputs(num_outputs);

    AotiRunOptions c_options{};
    c_options.struct_size = sizeof(c_options);
    c_options.stream = options.stream;
    c_options.num_threads = options.num_threads;
    c_options.seed = options.seed ? &*options.seed : nullptr;
    std::optional<AotiObserveOptions> observe;
    if (options.observe != nullptr)
      c_options.observe = &observe.emplace(detail::ToC(*options.observe));
    c_options.timing = options.timing;
    c_options.session = options.session;
    if (options.timeout) c_options.timeout_ns = std::max<int64_t>(options.timeout->count(), 1);
    c_options.cancellation = options.cancellation;
    c_options.should_stop = options.should_stop;
    c_options.should_stop_state = options.should_stop_state;
    ThrowIfError(aoti_model_run(model_.get(), &c_options, c_inputs.data(), num_inputs,
                                c_outputs.data(), num_outputs));
    for (size_t i = 0; i < num_outputs; ++i) outputs.emplace_back(c_outputs.data()[i]);
    return outputs;
  }

  std::unique_ptr<AotiModel, Close> model_;
};

/// Describes a model as JSON; see aoti_inspect.
inline std::string Inspect(const std::string& path, const LoadOptions& options = {}) {
  const AotiLoadOptions c_options = detail::ToC(options);
  char* json = nullptr;
  ThrowIfError(aoti_inspect(path.c_str(), &c_options, &json));
  return detail::TakeString(json);
}

}  // namespace aoti
