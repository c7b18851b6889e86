// Runs a model that maps float32[batch, 10] to float32[batch, 1], from C++.
// `./dev fixtures mlp` compiles one.

#include <aoti/model.h>

#include <exception>
#include <iostream>
#include <vector>

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: run_model MODEL.pt2\n";
    return 2;
  }
  try {
    const aoti::Model model(argv[1]);
    const std::vector<float> features(10, 0.5F);
    const aoti::Tensor input = aoti::Tensor::Borrow(features.data(), {1, 10});
    const std::vector<aoti::Tensor> outputs = model.Run({input});
    std::cout << "score: " << outputs[0].at<float>({0, 0}) << '\n';
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
  return 0;
}
