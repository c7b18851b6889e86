// Prints the strides that each operator is given, for a model that takes float32[batch, 10].
// `./dev fixtures mlp` compiles one.

#include <aoti/observe.h>

#include <exception>
#include <iostream>
#include <vector>

namespace {

void RunPrintingStrides(const aoti::Model& model, const aoti::Tensor& input) {
  aoti::ObserverCallbacks callbacks;
  callbacks.before_op = [](const AotiOpEvent& op) {
    for (const aoti::TensorView& tensor : aoti::TensorsOf(aoti::ArgumentsOf(op))) {
      std::cout << op.name << ':';
      for (const int64_t stride : tensor.strides()) std::cout << ' ' << stride;
      std::cout << '\n';
    }
  };
  const aoti::Scope scope{aoti::Observer(callbacks)};
  model.Run({input});
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: print_strides MODEL.pt2\n";
    return 2;
  }
  try {
    const std::vector<float> features(20, 0.5F);
    RunPrintingStrides(aoti::Model(argv[1]), aoti::Tensor::Borrow(features.data(), {2, 10}));
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
  return 0;
}
