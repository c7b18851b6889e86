// Times a model's calls outside a session, and in each of eight sessions in turn.
//
// Usage: call_cost MODEL INPUT, where INPUT is a file of one tensor.

#include <aoti/session.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <vector>

#include "formats/tensors/tensor_file.h"

namespace {

constexpr int kBatches = 201;
constexpr int kCalls = 400;

template <typename Call>
double NanosecondsOf(const Call& call) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < kCalls; ++i) call(i);
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start)
             .count() /
         kCalls;
}

double Median(std::vector<double> times) {
  std::ranges::sort(times);
  return times[times.size() / 2];
}

void Measure(const aoti::Model& model, const aoti::Tensor& input) {
  std::vector<aoti::Session> sessions;
  while (sessions.size() < 8) sessions.emplace_back(model);
  std::vector<double> plain;
  std::vector<double> within;
  for (int batch = 0; batch < kBatches; ++batch) {
    plain.push_back(NanosecondsOf([&](int /*i*/) { model.Run({input}); }));
    within.push_back(
        NanosecondsOf([&](int i) { sessions[i % sessions.size()].Run(model, {input}); }));
  }
  std::cout << "{\"plain_ns\": " << Median(plain) << ", \"session_ns\": " << Median(within)
            << "}\n";
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  Measure(aoti::Model(argv[1], {.num_threads = 1}), aoti::io::ReadTensorFile(argv[2]).at(0).tensor);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
