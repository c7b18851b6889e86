#include "aoti_shim/onednn/client.h"

#include <cstddef>
#include <memory>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/kernel_library.h"
#include "base/fail.h"
#include "base/ledger.h"

namespace aoti::shim::onednn {
namespace {

using KernelPtr = std::shared_ptr<const Kernel>;

constexpr const char* kFile = "libaoti_onednn.so";
constexpr const char* kEntryPoint = "aoti_onednn_library";

Tensor Dense(const Tensor& tensor) {
  return !tensor.defined() || tensor.is_dense() ? tensor : Clone(tensor);
}

Operand ToOperand(const Tensor& tensor) {
  return {tensor.dtype(), tensor.sizes(), tensor.strides()};
}

Problem ToProblem(const Tensor& output, const Tensor& input, const Tensor& weight,
                  const Tensor& bias, const Epilogue& epilogue) {
  return {ToOperand(input),  ToOperand(weight), ToOperand(bias),
          ToOperand(output), epilogue,          weight.is_constant()};
}

struct PackedWeight {
  Packing packing;
  Tensor bytes;
};

// Returns the constant `weight` as `kernel` takes it, or null if it is kept in
// another packing. oneDNN picks the packing by the input's shape and the thread
// count; keeping only the first stops dynamic shapes from multiplying the copies.
const void* FindPacked(const Tensor& weight, const Kernel& kernel) {
  const Packer* packer = kernel.packer();
  if (packer == nullptr) return weight.data();
  const auto& kept = weight.storage().Derived<PackedWeight>(ViewKey(weight), [&] {
    PackedWeight packed{packer->packing(), Tensor::Empty(DType::kUInt8, {packer->packed_bytes()})};
    const Scratch<std::byte> scratch(kernel.scratch_bytes());
    packer->Pack(weight.data(), packed.bytes.data(), scratch.data());
    return packed;
  });
  return kept.packing == packer->packing() ? kept.bytes.data() : nullptr;
}

}  // namespace

bool IsInstalled() {
  static const bool installed = [] {
    try {
      FindKernelSymbol(kFile, kEntryPoint);
      return true;
    } catch (const Error&) {
      return false;
    }
  }();
  return installed;
}

Library& LoadLibrary() {
  static Library& library = OpenKernelLibrary<Library>(kFile, kEntryPoint, kInterfaceVersion);
  return library;
}

void Convolve(const Tensor& output, const Tensor& input, const Tensor& weight, const Tensor& bias,
              const Window& window, const Epilogue& epilogue) {
  const Tensor dense_input = Dense(input);
  const Tensor dense_weight = Dense(weight);
  const Tensor dense_bias = Dense(bias);
  Problem problem = ToProblem(output, dense_input, dense_weight, dense_bias, epilogue);

  const auto choose = [&] { return LoadLibrary().Convolution(problem, window); };
  KernelPtr kernel = timing::Timed(timing::Phase::kTune, choose);
  const void* weight_data =
      problem.prepacked ? FindPacked(dense_weight, *kernel) : dense_weight.data();
  if (weight_data == nullptr) {
    problem.prepacked = false;
    kernel = timing::Timed(timing::Phase::kTune, choose);
    weight_data = dense_weight.data();
  }
  const Scratch<std::byte> scratch(kernel->scratch_bytes());
  kernel->Run({dense_input.data(), weight_data, bias.defined() ? dense_bias.data() : nullptr,
               output.data(), scratch.data()});
}

}  // namespace aoti::shim::onednn
