// Times the tiny MLP on two builds of the library, in one process and in short alternating batches.
// Separate processes differ by more than the builds do.
//
// Usage: side_by_side MODEL.pt2 FIRST/libaoti.so.1 SECOND/libaoti.so.1

#include <aoti/c/model.h>
#include <aoti/tensor.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <vector>

namespace {

constexpr int kBatches = 1000;
constexpr int kRunsInBatch = 200;

class Build {
 public:
  Build(const char* library, const char* model) : library_(dlopen(library, RTLD_NOW | RTLD_LOCAL)) {
    if (library_ == nullptr) throw std::runtime_error(dlerror());
    run_ = Find<decltype(aoti_model_run)>("aoti_model_run");
    Check(Find<decltype(aoti_model_load)>("aoti_model_load")(model, nullptr, &model_));
  }

  // In nanoseconds for each run.
  double TimeBatch(const DLManagedTensorVersioned* input) const {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < kRunsInBatch; ++i) {
      DLManagedTensorVersioned* output = nullptr;
      Check(run_(model_, nullptr, &input, 1, &output, 1));
      output->deleter(output);
    }
    const std::chrono::duration<double, std::nano> spent = std::chrono::steady_clock::now() - start;
    return spent.count() / kRunsInBatch;
  }

 private:
  template <typename Function>
  Function* Find(const char* name) const {
    return reinterpret_cast<Function*>(dlsym(library_, name));
  }

  void Check(const AotiError* error) const {
    if (error == nullptr) return;
    throw std::runtime_error(Find<decltype(aoti_error_message)>("aoti_error_message")(error));
  }

  void* library_;
  decltype(&aoti_model_run) run_ = nullptr;
  AotiModel* model_ = nullptr;
};

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

void Compare(const std::array<Build, 2>& builds) {
  const std::vector<float> features(8 * 10, 0.5F);
  const aoti::Tensor input = aoti::Tensor::Borrow(features.data(), {8, 10});
  std::array<std::vector<double>, 2> times;
  std::vector<double> ratios;
  for (int batch = 0; batch < kBatches; ++batch) {
    for (const int which : {batch % 2, 1 - batch % 2}) {
      times[which].push_back(builds[which].TimeBatch(&input.dlpack()));
    }
    ratios.push_back(times[0].back() / times[1].back());
  }
  std::cout << R"({"first_ns": )" << Median(times[0]) << R"(, "second_ns": )" << Median(times[1])
            << R"(, "ratio": )" << Median(ratios) << "}\n";
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: side_by_side MODEL.pt2 FIRST_LIBRARY SECOND_LIBRARY\n";
    return 2;
  }
  try {
    Compare({Build(argv[2], argv[1]), Build(argv[3], argv[1])});
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
  return 0;
}
