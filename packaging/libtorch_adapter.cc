// Lets aoti-runner call an op in libtorch that takes a Scalar, or has results of several types.
// Build it against the libtorch in $TORCH:
//
//   flags="-std=c++20 -shared -fPIC -I$TORCH/include -L$TORCH/lib"
//   c++ $flags libtorch_adapter.cc -o libadapter.so -ltorch_cpu -lc10
//   aoti run model.pt2 --libtorch $TORCH --ops libadapter.so
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/scalar_tensor.h>
#include <torch/library.h>

#include <exception>
#include <memory>
#include <string>
#include <vector>

namespace {

using Tensors = c10::List<std::optional<at::Tensor>>;

void Append(const c10::IValue& value, Tensors& tensors) {
  if (value.isList()) {
    for (const c10::IValue& item : value.toListRef()) Append(item, tensors);
  } else if (value.isScalar()) {
    tensors.push_back(at::scalar_tensor(value.toScalar(), at::kLong));
  } else {
    tensors.push_back(value.toOptional<at::Tensor>());
  }
}

// To a kernel, an int, a float and a bool are all Scalars.
class Forward final : public c10::OperatorKernel {
 public:
  explicit Forward(c10::OperatorHandle target) : target_(std::move(target)) {}

  void operator()(const c10::OperatorHandle& /*alias*/, c10::DispatchKeySet /*keys*/,
                  c10::Stack* stack) {
    target_.callBoxed(stack);
    for (size_t i = stack->size() - target_.schema().returns().size(); i < stack->size(); ++i) {
      Tensors tensors;
      Append((*stack)[i], tensors);
      (*stack)[i] = std::move(tensors);
    }
  }

 private:
  c10::OperatorHandle target_;
};

c10::TypePtr PlainType(char kind) {
  if (kind == 'f') return c10::FloatType::get();
  if (kind == 'b') return c10::BoolType::get();
  return c10::IntType::get();
}

}  // namespace

extern "C" const char* aoti_libtorch_adapt_v1(const char* name, const char* overload,
                                              const char* alias, const char* kinds) {
  thread_local std::string error;
  try {
    // Never destroyed, as that would take its ops away.
    static auto* const library = new torch::Library(torch::Library::FRAGMENT, "aoti_bridge",
                                                    std::nullopt, __FILE__, __LINE__);
    const c10::OperatorHandle target =
        c10::Dispatcher::singleton().findSchemaOrThrow(name, overload);
    std::vector<c10::Argument> arguments = target.schema().arguments();
    for (c10::Argument& argument : arguments) {
      const auto optional = argument.type()->cast<c10::OptionalType>();
      if ((optional ? optional->getElementType() : argument.type())->kind() !=
          c10::NumberType::Kind)
        continue;
      c10::TypePtr plain = PlainType(*kinds++);
      if (optional) plain = c10::OptionalType::create(plain);
      argument = argument.cloneWithType(plain);
    }
    const std::vector<c10::Argument> results(target.schema().returns().size(),
                                             c10::Argument("", c10::ListType::ofOptionalTensors()));
    library->def(c10::FunctionSchema(alias, "", arguments, results),
                 torch::CppFunction::makeFromBoxedFunctor(std::make_unique<Forward>(target)));
    return nullptr;
  } catch (const std::exception& failure) {
    error = failure.what();
    return error.c_str();
  }
}
