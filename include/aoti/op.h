/// @file
/// Writes custom ops as plain C++ functions. Needs no library.
///
///     aoti::Tensor Scale(aoti::Context& context, aoti::TensorView x, double alpha) { ... }
///
///     AOTI_PLUGIN(demo, ops) { ops.Def<Scale>("demo::scale"); }
///
/// The op's types come from its signature (see <aoti/op_types.h>) and are checked
/// against the model when it loads. The Context parameter is optional. An op
/// reports a failure by throwing, and may be called from several threads at once.
#pragma once

#include <aoti/c/plugin.h>
#include <aoti/error.h>
#include <aoti/op_types.h>
#include <aoti/tensor.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

namespace aoti {

/// What the host offers one call of an op. Use it on the op's own thread.
class Context {
 public:
  explicit Context(AotiOpContext& context) noexcept : context_(context) {}

  /// Where this call runs.
  Device device() const noexcept {
    return {static_cast<DeviceType>(context_.device.type), context_.device.index};
  }
  /// The stream to enqueue device work on; null on the CPU.
  void* stream() const noexcept { return context_.stream; }

  /// An uninitialised tensor on device(). It comes from the model's pool, which is much cheaper
  /// than Tensor::Empty. No strides means contiguous.
  Tensor Empty(DType dtype, Span<int64_t> sizes, Span<int64_t> strides = {}) const {
    if (!strides.empty() && strides.size() != sizes.size()) {
      throw Error(ErrorCode::kInvalidArgument, "a tensor needs one stride for each size");
    }
    DLManagedTensorVersioned* tensor = nullptr;
    if (context_.host->allocate(&context_, static_cast<int32_t>(dtype),
                                static_cast<int32_t>(sizes.size()), sizes.data(),
                                strides.empty() ? nullptr : strides.data(), &tensor) != 0) {
      throw Error(ErrorCode::kOutOfMemory, "cannot allocate a tensor");
    }
    return Tensor(tensor);
  }

  /// A contiguous tensor with the dtype and sizes of `tensor`.
  Tensor EmptyLike(const TensorView& tensor) const { return Empty(tensor.dtype(), tensor.sizes()); }

  /// Calls `body(first, last)` on ranges of at least `grain` items that cover
  /// [begin, end), on the run's threads. Rethrows one of its exceptions.
  template <typename Body>
  void ParallelFor(int64_t begin, int64_t end, int64_t grain, const Body& body) const {
    struct Loop {
      const Body& body;
      std::atomic<bool> failed{false};
      std::exception_ptr error{};
    } loop{body};
    const auto run = [](void* data, int64_t first, int64_t last) noexcept {
      Loop& shared = *static_cast<Loop*>(data);
      try {
        shared.body(first, last);
      } catch (...) {
        if (!shared.failed.exchange(true)) shared.error = std::current_exception();
      }
    };
    context_.host->parallel_for(&context_, begin, end, grain, run, &loop);
    if (loop.error) std::rethrow_exception(loop.error);
  }

  /// The C context, valid until the op returns.
  AotiOpContext& get() const noexcept { return context_; }

 private:
  AotiOpContext& context_;
};

namespace detail {

// The message of the exception being handled. Call it only inside a catch block.
inline const char* CurrentMessage() noexcept {
  try {
    throw;
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "it threw something that is not a std::exception";
  }
}

template <typename... Types>
std::string TypeList(const Types&... types) {
  std::string text;
  ((text += (text.empty() ? "" : ", ") + types), ...);
  return "(" + text + ")";
}

// Treats every return type as a sequence of results.
template <typename Result>
struct Results {
  static std::string Type() { return OpResult<Result>::Type(); }
  static int32_t Set(AotiOpContext* context, Result& result, size_t index = 0) {
    int32_t status = 0;
    OpResult<Result>::Emit(result, [&](const AotiValue& value) {
      status = context->host->set_result(context, index, &value);
    });
    return status;
  }
};

template <>
struct Results<void> {
  static std::string Type() { return "()"; }
};

template <typename... Items>
struct Results<std::tuple<Items...>> {
  static std::string Type() { return TypeList(OpResult<Items>::Type()...); }
  template <typename Tuple>
  static int32_t Set(AotiOpContext* context, Tuple& results) {
    size_t index = 0;
    const auto set_all = [&](Items&... items) {
      return (... && (Results<Items>::Set(context, items, index++) == 0));
    };
    return std::apply(set_all, results) ? 0 : 1;
  }
};

template <typename First, typename Second>
struct Results<std::pair<First, Second>> : Results<std::tuple<First, Second>> {};

template <typename Item, size_t kCount>
struct Results<std::array<Item, kCount>>
    : Results<decltype(std::tuple_cat(std::declval<std::array<Item, kCount>>()))> {};

template <bool kTakesContext, typename Result, typename... Parameters>
struct TypedOp {
  static std::string Signature() {
    return TypeList(OpArgument<Parameters>::Type()...) + " -> " + Results<Result>::Type();
  }

  template <typename Function>
  static int32_t Call(const Function& function, AotiOpContext* context,
                      const AotiValue* arguments) noexcept {
    try {
      if constexpr (std::is_void_v<Result>) {
        Invoke(function, context, arguments, std::index_sequence_for<Parameters...>());
        return 0;
      } else {
        Result result =
            Invoke(function, context, arguments, std::index_sequence_for<Parameters...>());
        return Results<Result>::Set(context, result);
      }
    } catch (...) {
      return context->host->fail(context, CurrentMessage());
    }
  }

  template <typename Function, size_t... kIndex>
  static Result Invoke(const Function& function, [[maybe_unused]] AotiOpContext* c_context,
                       [[maybe_unused]] const AotiValue* arguments,
                       std::index_sequence<kIndex...> /*indices*/) {
    if constexpr (kTakesContext) {
      Context context(*c_context);
      return function(context, OpArgument<Parameters>::From(arguments[kIndex])...);
    } else {
      return function(OpArgument<Parameters>::From(arguments[kIndex])...);
    }
  }
};

template <typename Result, typename... Parameters>
struct OpFor : TypedOp<false, Result, Parameters...> {};

template <typename Result, typename... Parameters>
struct OpFor<Result, Context, Parameters...> : TypedOp<true, Result, Parameters...> {};

template <typename Result, typename... Parameters>
OpFor<Result, std::decay_t<Parameters>...> DeduceOp(std::function<Result(Parameters...)>);

template <typename Function>
using OpOf = decltype(DeduceOp(std::function(std::declval<Function>())));

}  // namespace detail

/// Where an op's function can run.
enum class OpDevices : uint8_t {
  kCpu = AOTI_OP_ON_CPU,
  kCuda = AOTI_OP_ON_CUDA,
  kCpuAndCuda = AOTI_OP_ON_CPU | AOTI_OP_ON_CUDA,
};

class DeviceOpDefiner;

/// Defines ops from typed functions. `name` is "namespace::op", with ".overload"
/// if it has one. `schema` is optional, as "(Tensor x, *, float alpha=1.0) -> Tensor";
/// it gives the parameters names, and defaults for arguments that a model omits.
class OpDefiner {
 public:
  virtual ~OpDefiner() = default;

  /// Defines the op `name` as the function kFunction.
  template <auto kFunction>
  void Def(const std::string& name, const char* schema = nullptr) {
    using Op = detail::OpOf<decltype(kFunction)>;
    const AotiOpFunction call = [](void*, AotiOpContext* context, const AotiValue* arguments,
                                   size_t) { return Op::Call(kFunction, context, arguments); };
    Define({sizeof(AotiOpDefinition), name.c_str(), Op::Signature().c_str(), schema, call, nullptr,
            nullptr, 0});
  }

  /// Takes a lambda or any other callable, and keeps it while a model uses it.
  template <typename Function>
  void Def(const std::string& name, Function function, const char* schema = nullptr) {
    using Op = detail::OpOf<Function>;
    const AotiOpFunction call = [](void* state, AotiOpContext* context, const AotiValue* arguments,
                                   size_t) {
      return Op::Call(*static_cast<const Function*>(state), context, arguments);
    };
    const auto destroy = [](void* state) { delete static_cast<Function*>(state); };
    const std::string signature = Op::Signature();
    Define({sizeof(AotiOpDefinition), name.c_str(), signature.c_str(), schema, call,
            new Function(std::move(function)), destroy, 0});
  }

  /// An op runs on the CPU, unless it is defined through this:
  ///
  ///     ops.On(aoti::OpDevices::kCuda).Def<ScaleOnGpu>("demo::scale");
  DeviceOpDefiner On(OpDevices devices);

  /// Defines an op from its C form. Throws if it is refused.
  virtual void Define(const AotiOpDefinition& definition) = 0;
};

/// Hands each op on to another definer, which it borrows, as one for these devices.
class DeviceOpDefiner final : public OpDefiner {
 public:
  DeviceOpDefiner(OpDefiner& definer, OpDevices devices) : definer_(&definer), devices_(devices) {}

  void Define(const AotiOpDefinition& definition) override {
    AotiOpDefinition placed = definition;
    placed.devices = static_cast<uint64_t>(devices_);
    definer_->Define(placed);
  }

 private:
  OpDefiner* definer_;
  OpDevices devices_;
};

inline DeviceOpDefiner OpDefiner::On(OpDevices devices) { return {*this, devices}; }

namespace detail {

class PluginDefiner final : public OpDefiner {
 public:
  template <void (*kDefineOps)(OpDefiner&)>
  static int32_t Run(const AotiHost* host, AotiRegistry* registry) noexcept {
    try {
      PluginDefiner definer(host, registry);
      kDefineOps(definer);
      return 0;
    } catch (...) {
      return host->fail_to_define(registry, CurrentMessage());
    }
  }

  void Define(const AotiOpDefinition& definition) override {
    if (host_->define(registry_, &definition) == 0) return;
    throw Error(ErrorCode::kInvalidArgument, std::string("cannot define ") + definition.name);
  }

 private:
  PluginDefiner(const AotiHost* host, AotiRegistry* registry) : host_(host), registry_(registry) {}

  const AotiHost* host_;
  AotiRegistry* registry_;
};

}  // namespace detail
}  // namespace aoti

/// Makes this library a plugin. The block that follows defines its ops through
/// `definer`, an OpDefiner&. Use it once in a library, outside any namespace.
// NOLINTBEGIN(bugprone-macro-parentheses): `definer` names a parameter.
#define AOTI_PLUGIN(name, definer)                                                              \
  static void AotiDefineOps(::aoti::OpDefiner& definer);                                        \
  extern "C" const AotiPlugin* aoti_plugin_v1() {                                               \
    static constexpr AotiPlugin kPlugin = {sizeof(AotiPlugin), AOTI_PLUGIN_ABI_MINOR, 0, #name, \
                                           ::aoti::detail::PluginDefiner::Run<AotiDefineOps>};  \
    return &kPlugin;                                                                            \
  }                                                                                             \
  static void AotiDefineOps(::aoti::OpDefiner& definer)
// NOLINTEND(bugprone-macro-parentheses)
