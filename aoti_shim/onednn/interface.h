// What libaoti_onednn.so offers the core library. It sees only plain
// descriptions of memory: the core validates, allocates, and keeps packed weights.
//
// The two are built and installed together, so C++ types and aoti::Error cross
// between them. Every method is thread-safe.
#pragma once

#include <aoti/dtype.h>
#include <aoti/span.h>

#include <cstdint>
#include <memory>
#include <string_view>

#include "aoti_shim/cpu/post_ops/activation.h"

namespace aoti::shim::onednn {

// Raise this with every change to this file.
inline constexpr int32_t kInterfaceVersion = 2;

// Where a tensor's elements lie. It has at least one, and no two overlap.
struct Operand {
  DType dtype = DType::kFloat32;
  Span<int64_t> sizes;
  Span<int64_t> strides;  // In elements.
};

// Names one arrangement of a packed weight, within this process.
using Packing = int64_t;

// What a kernel does with each result before it stores it.
struct Epilogue {
  bool accumulate = false;  // Whether it first adds what the output held.
  cpu::Activation activation;
};

// The operands of `output = epilogue(f(input, weight) + bias)`, in PyTorch's axis order.
struct Problem {
  Operand input;
  Operand weight;
  Operand bias;  // One value for each output channel; of rank 0 where absent.
  Operand output;
  Epilogue epilogue;
  // Whether the caller packs the weight once, and runs the kernel on that.
  bool prepacked = false;
};

// Each list has one entry for each spatial dimension. The output padding is below the stride.
struct Window {
  Span<int64_t> stride;
  Span<int64_t> padding;
  Span<int64_t> dilation;
  Span<int64_t> output_padding;
  int64_t groups = 1;
  bool transposed = false;
};

struct Buffers {
  const void* input;
  const void* weight;  // Packed, if the kernel has a packer.
  const void* bias;
  void* output;
  void* scratch;  // Of scratch_bytes(), aligned to 64.
};

// Rearranges a weight for a Kernel.
class Packer {
 public:
  virtual Packing packing() const = 0;
  virtual int64_t packed_bytes() const = 0;
  // `scratch` is as for the kernel.
  virtual void Pack(const void* weight, void* packed, void* scratch) const = 0;

 protected:
  ~Packer() = default;
};

// Compiled code for one Problem, at the thread count of the thread that asked for it.
class Kernel {
 public:
  virtual ~Kernel() = default;

  // oneDNN's name for the implementation, such as "brg_conv_fwd:avx2".
  virtual std::string_view description() const = 0;

  virtual int64_t scratch_bytes() const = 0;
  virtual void Run(const Buffers& buffers) const = 0;

  // Null if Run takes the weight as the Problem describes it.
  virtual const Packer* packer() const { return nullptr; }
};

// Makes kernels for float32, bfloat16 and float16, and caches the recent ones.
class Library {
 public:
  virtual std::shared_ptr<const Kernel> Convolution(const Problem& problem,
                                                    const Window& window) = 0;

 protected:
  ~Library() = default;
};

}  // namespace aoti::shim::onednn

// The library's only symbol. Returns null unless `version` is its kInterfaceVersion.
extern "C" [[gnu::visibility("default")]] aoti::shim::onednn::Library* aoti_onednn_library(
    int32_t version);
