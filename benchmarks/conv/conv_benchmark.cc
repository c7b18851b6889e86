// Times the convolutions of ResNet-18 and MobileNetV2 at batch 1, as compiled
// models call them: channels-last, on a weight that is written just before each
// call. The "constant" rows show what packing the weight once would save.
#include <benchmark/benchmark.h>

#include <array>
#include <chrono>
#include <cstdint>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/cpu/conv/convolution.h"
#include "aoti_shim/onednn/client.h"
#include "schemas/fail.h"

namespace aoti::shim {
namespace {

struct Layer {
  const char* model;
  int64_t inputs;
  int64_t outputs;
  int64_t size;
  int64_t kernel;
  int64_t stride;
  int64_t groups = 1;
};

constexpr auto kLayers = std::to_array<Layer>({
    {"resnet", 3, 64, 224, 7, 2},           {"resnet", 64, 64, 56, 3, 1},
    {"resnet", 64, 128, 56, 3, 2},          {"resnet", 64, 128, 56, 1, 2},
    {"resnet", 128, 128, 28, 3, 1},         {"resnet", 128, 256, 28, 3, 2},
    {"resnet", 256, 256, 14, 3, 1},         {"resnet", 256, 512, 14, 3, 2},
    {"resnet", 256, 512, 14, 1, 2},         {"resnet", 512, 512, 7, 3, 1},
    {"mobilenet", 3, 32, 224, 3, 2},        {"mobilenet", 32, 32, 112, 3, 1, 32},
    {"mobilenet", 16, 96, 112, 1, 1},       {"mobilenet", 96, 96, 112, 3, 2, 96},
    {"mobilenet", 144, 144, 56, 3, 1, 144}, {"mobilenet", 144, 24, 56, 1, 1},
    {"mobilenet", 384, 384, 14, 3, 1, 384}, {"mobilenet", 96, 576, 14, 1, 1},
    {"mobilenet", 960, 960, 7, 3, 1, 960},  {"mobilenet", 960, 160, 7, 1, 1},
    {"mobilenet", 320, 1280, 7, 1, 1},
});

Tensor Filled(IntSpan sizes) {
  Tensor tensor = Tensor::Empty(DType::kFloat32, sizes, MemoryFormat::kChannelsLast);
  Fill(tensor, 0.5F);
  return tensor;
}

void TimeLayer(benchmark::State& state, const Layer& layer, StorageKind kind) {
  const MemoryPool::Ptr pool = MemoryPool::Create();
  const MemoryPool::Scope scope(*pool);
  const Tensor input = Filled({1, layer.inputs, layer.size, layer.size});
  const Tensor source =
      Filled({layer.outputs, layer.inputs / layer.groups, layer.kernel, layer.kernel});
  const Tensor temporary = Clone(source);
  const Tensor weight(Storage(temporary.data(), temporary.storage().nbytes(), {}, kind),
                      DType::kFloat32, temporary.sizes(), temporary.strides());
  const Dims stride(2, layer.stride);
  const Dims padding(2, layer.kernel / 2);
  const auto run = [&] {
    return cpu::Convolution(input, weight, {}, stride, padding, {1}, false, {0}, layer.groups);
  };

  const Tensor output = run();
  for ([[maybe_unused]] const auto iteration : state) {
    if (!weight.is_constant()) Copy(temporary, source);
    const auto start = std::chrono::steady_clock::now();
    run();
    state.SetIterationTime(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  const int64_t operations = 2 * output.numel() * (weight.numel() / layer.outputs);
  state.counters["FLOP"] = {static_cast<double>(operations),
                            benchmark::Counter::kIsIterationInvariantRate};
  state.SetLabel(onednn::DescribeConvolution(output, input, weight, {},
                                             {stride, padding, {1, 1}, {0, 0}, layer.groups}));
}

void RegisterLayers() {
  for (const Layer& layer : kLayers) {
    for (const StorageKind kind : {StorageKind::kOwned, StorageKind::kConstantWeight}) {
      benchmark::RegisterBenchmark(
          Concat(layer.model, '/', layer.inputs, "to", layer.outputs, '@', layer.size, "/k",
                 layer.kernel, 's', layer.stride, 'g', layer.groups,
                 kind == StorageKind::kOwned ? "/temporary" : "/constant"),
          TimeLayer, layer, kind)
          ->UseManualTime()
          ->Unit(benchmark::kMicrosecond);
    }
  }
}

}  // namespace
}  // namespace aoti::shim

int main(int argc, char** argv) {
  aoti::shim::RegisterLayers();
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
