// Runs the model of detector.py with the plugin of nms_op.cc, and prints its boxes.

#include <aoti/model.h>
#include <aoti/ops.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <iostream>
#include <vector>

namespace {

constexpr int64_t kCandidates = 100;
constexpr int64_t kFeatures = 16;

// Stands in for a backbone's output.
std::vector<float> MakeFeatures() {
  std::vector<float> features(kCandidates * kFeatures);
  for (size_t i = 0; i < features.size(); ++i) features[i] = std::sin(static_cast<float>(i * i));
  return features;
}

void PrintDetections(const aoti::Tensor& boxes, const aoti::Tensor& scores) {
  std::cout << "kept " << boxes.size(0) << " of " << kCandidates << " boxes\n";
  for (int64_t i = 0; i < boxes.size(0); ++i) {
    std::cout << "score " << scores.at<float>({i}) << ':';
    for (int64_t edge = 0; edge < 4; ++edge) std::cout << ' ' << boxes.at<float>({i, edge});
    std::cout << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: detect MODEL.pt2 libnms_op.so\n";
    return 2;
  }
  try {
    aoti::Ops ops;
    ops.LoadLibrary(argv[2]);
    aoti::LoadOptions options;
    options.ops = ops.get();
    const aoti::Model model(argv[1], options);

    const std::vector<float> features = MakeFeatures();
    const std::vector<aoti::Tensor> outputs =
        model.Run({aoti::Tensor::Borrow(features.data(), {kCandidates, kFeatures})});
    PrintDetections(outputs[0], outputs[1]);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
  return 0;
}
