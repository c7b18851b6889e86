// Measures libtorch's AOTIModelPackageLoader as `aoti bench --json` measures
// aoti. runtimes.py builds it, outside Bazel, against PyTorch's environment.
//
// Usage: libtorch_peer [--device=DEVICE] [--ops=LIBRARY] MODEL THREADS ITERATIONS FILE TENSOR...
// Each TENSOR is an input in FILE, as one argument: "DTYPE OFFSET SIZE...".
// With 0 iterations, it runs once and writes the outputs' bytes to standard output.

#include <ATen/Context.h>
#include <ATen/DeviceAccelerator.h>
#include <ATen/EmptyTensor.h>
#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>
#include <c10/core/InferenceMode.h>
#include <dlfcn.h>
#include <torch/csrc/inductor/aoti_package/model_package_loader.h>
#include <torch/library.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <fstream>
#include <iostream>
#include <iterator>
#include <map>
#include <numeric>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;

constexpr double kWarmUpUs = 200e3;  // The default of `aoti bench`.

double MicrosecondsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::micro>(Clock::now() - start).count();
}

at::Tensor ReadTensor(const std::string& path, const std::string& description) {
  static const std::map<std::string, at::ScalarType> kDTypes = {
      {"F32", at::kFloat}, {"BF16", at::kBFloat16}, {"I64", at::kLong}, {"BOOL", at::kBool}};
  std::istringstream fields(description);
  std::string dtype;
  int64_t offset = 0;
  fields >> dtype >> offset;
  if (!kDTypes.contains(dtype)) throw std::runtime_error("unsupported input dtype " + dtype);
  const std::vector<int64_t> sizes(std::istream_iterator<int64_t>{fields}, {});

  at::Tensor tensor = at::empty(sizes, kDTypes.at(dtype));
  std::ifstream file(path, std::ios::binary);
  file.seekg(offset).read(static_cast<char*>(tensor.data_ptr()),
                          static_cast<std::streamsize>(tensor.nbytes()));
  if (!file) throw std::runtime_error("cannot read an input from " + path);
  return tensor;
}

// getrusage would count the parent's memory from before the exec.
int64_t StatusBytes(const std::string& field) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(field)) return std::stoll(line.substr(field.size())) * 1024;
  }
  throw std::runtime_error("/proc/self/status has no " + field);
}

// By nearest rank.
double Percentile(const std::vector<double>& sorted, double fraction) {
  const double rank = std::ceil(fraction * static_cast<double>(sorted.size()));
  return sorted.at(static_cast<size_t>(rank) - 1);
}

void WriteOutputs(const std::string& path, const std::vector<at::Tensor>& inputs) {
  torch::inductor::AOTIModelPackageLoader model(path);
  for (const at::Tensor& output : model.run(inputs)) {
    const at::Tensor dense = output.contiguous().cpu();
    std::cout.write(static_cast<const char*>(dense.const_data_ptr()),
                    static_cast<std::streamsize>(dense.nbytes()));
  }
  std::cout.flush();
}

void Measure(const std::string& path, const std::vector<at::Tensor>& inputs, size_t iterations) {
  const Clock::time_point load_start = Clock::now();
  torch::inductor::AOTIModelPackageLoader model(path);
  const double load_us = MicrosecondsSince(load_start);

  const auto time_run = [&] {
    const Clock::time_point start = Clock::now();
    model.run(inputs);
    if (inputs.front().is_cuda()) at::accelerator::getCurrentStream(0).synchronize();
    return MicrosecondsSince(start);
  };
  const double first_run_us = time_run();
  for (double elapsed_us = 0; elapsed_us < kWarmUpUs;) elapsed_us += time_run();

  std::vector<double> runs_us(iterations);
  std::ranges::generate(runs_us, time_run);
  std::ranges::sort(runs_us);
  const double total_us = std::reduce(runs_us.begin(), runs_us.end());

  std::cout << "{\"p50_us\": " << Percentile(runs_us, 0.5)
            << ", \"p99_us\": " << Percentile(runs_us, 0.99) << ", \"load_ms\": " << load_us / 1e3
            << ", \"first_run_ms\": " << first_run_us / 1e3
            << ", \"runs_per_second\": " << static_cast<double>(iterations) * 1e6 / total_us
            << ", \"peak_rss_bytes\": " << StatusBytes("VmHWM:")
            << ", \"memory_bytes\": " << StatusBytes("VmRSS:") << "}\n";
}

// As proxy/chain_op.cc. It allocates without the dispatcher, which is libtorch's cheapest way.
at::Tensor Shift(const at::Tensor& x, double amount) {
  TORCH_CHECK(x.is_contiguous(), "expected a contiguous tensor");
  at::Tensor result(at::detail::empty_cpu(x.sizes(), x.scalar_type()));
  const float* values = x.const_data_ptr<float>();
  std::transform(values, values + x.numel(), result.mutable_data_ptr<float>(),
                 [amount](float value) { return value + static_cast<float>(amount); });
  return result;
}

}  // namespace

TORCH_LIBRARY(chain, library) {
  library.def("shift(Tensor x, float amount) -> Tensor");
  library.impl("shift", c10::DispatchKey::CPU, TORCH_FN(Shift));
}

int main(int argc, char** argv) {
  std::map<std::string, std::string> options = {{"--device", "cpu"}};
  for (; argc > 1 && std::string_view(argv[1]).starts_with("--"); --argc, ++argv) {
    const std::string option = argv[1];
    options[option.substr(0, option.find('='))] = option.substr(option.find('=') + 1);
  }
  if (argc < 5) {
    std::cerr << "usage: libtorch_peer [OPTION]... MODEL THREADS ITERATIONS FILE TENSOR...\n";
    return 2;
  }
  try {
    const c10::InferenceMode inference_mode;
    at::set_num_threads(std::stoi(argv[2]));
    at::globalContext().setAllowTF32CuDNN(false);  // As aoti has it.
    if (options.contains("--ops") && dlopen(options["--ops"].c_str(), RTLD_NOW) == nullptr) {
      throw std::runtime_error(dlerror());
    }
    const at::Device device(options["--device"]);
    std::vector<at::Tensor> inputs;
    for (int i = 5; i < argc; ++i) inputs.push_back(ReadTensor(argv[4], argv[i]).to(device));
    if (const size_t iterations = std::stoul(argv[3]); iterations > 0) {
      Measure(argv[1], inputs, iterations);
    } else {
      WriteOutputs(argv[1], inputs);
    }
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
  return 0;
}
