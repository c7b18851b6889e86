#include "aoti_shim/onednn/primitive_kernel.h"

#include <aoti/error.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

namespace aoti::shim::onednn {
namespace {

struct Argument {
  int role;
  const MemoryDesc& desc;
  const void* data;
};

// Uses the C API, which spares the map that the C++ one builds on every call.
template <size_t kCount>
void Execute(const dnnl::primitive& primitive, const Argument (&arguments)[kCount]) {
  thread_local dnnl::stream stream(CpuEngine());
  std::array<dnnl::memory, kCount> memories;
  std::array<dnnl_exec_arg_t, kCount> bound{};
  int count = 0;
  for (const Argument& argument : arguments) {
    if (argument.desc.is_zero()) continue;
    memories[count] = dnnl::memory(argument.desc, CpuEngine(), const_cast<void*>(argument.data));
    bound[count] = {argument.role, memories[count].get()};
    ++count;
  }
  const dnnl_status_t status =
      dnnl_primitive_execute(primitive.get(), stream.get(), count, bound.data());
  if (status != dnnl_success) {
    throw Error(status == dnnl_out_of_memory ? ErrorCode::kOutOfMemory : ErrorCode::kInternal,
                "a oneDNN primitive failed with status " + std::to_string(status));
  }
}

// A change of layout or type. False if the two sides are the same.
class Reorder {
 public:
  Reorder(MemoryDesc from, MemoryDesc to) : from_(std::move(from)), to_(std::move(to)) {
    if (from_ == to_) return;
    const dnnl::reorder::primitive_desc desc(CpuEngine(), from_, CpuEngine(), to_, CallerScratch());
    scratch_ = desc.scratchpad_desc();
    primitive_ = dnnl::reorder(desc);
  }

  explicit operator bool() const { return static_cast<bool>(primitive_); }
  const MemoryDesc& from() const { return from_; }
  const MemoryDesc& to() const { return to_; }
  size_t scratch_bytes() const { return scratch_.get_size(); }

  void Run(const void* from, void* to, void* scratch) const {
    Execute(primitive_, {{DNNL_ARG_FROM, from_, from},
                         {DNNL_ARG_TO, to_, to},
                         {DNNL_ARG_SCRATCHPAD, scratch_, scratch}});
  }

 private:
  MemoryDesc from_;
  MemoryDesc to_;
  MemoryDesc scratch_;
  dnnl::primitive primitive_;
};

// The scratch memory starts with the area that the primitives use in turn. The
// reordered operands follow it.
class PrimitiveKernel final : public Kernel, public Packer {
 public:
  PrimitiveKernel(const dnnl::primitive_desc& desc, const OperandDescs& operands,
                  const Problem& problem)
      : primitive_(desc),
        description_(desc.impl_info_str()),
        scratch_(desc.scratchpad_desc()),
        input_(operands.input, desc.src_desc()),
        weight_(operands.weight, desc.weights_desc(0)),
        bias_(operands.bias, desc.weights_desc(1)),
        output_(desc.dst_desc(), operands.output),
        addend_(problem.epilogue.accumulate ? operands.output : desc.dst_desc(), desc.dst_desc()),
        prepacked_(problem.prepacked && weight_),
        packing_(prepacked_ ? PackingOf(weight_.to()) : 0) {
    Reserve(std::max({scratch_.get_size(), input_.scratch_bytes(), weight_.scratch_bytes(),
                      bias_.scratch_bytes(), output_.scratch_bytes(), addend_.scratch_bytes()}));
    if (input_) input_offset_ = Reserve(input_.to().get_size());
    if (weight_ && !prepacked_) weight_offset_ = Reserve(weight_.to().get_size());
    if (bias_) bias_offset_ = Reserve(bias_.to().get_size());
    if (output_) output_offset_ = Reserve(output_.from().get_size());
  }

  std::string_view description() const override { return description_; }
  const Packer* packer() const override { return prepacked_ ? this : nullptr; }
  Packing packing() const override { return packing_; }
  int64_t packed_bytes() const override { return static_cast<int64_t>(weight_.to().get_size()); }
  int64_t scratch_bytes() const override { return static_cast<int64_t>(scratch_bytes_); }

  void Pack(const void* weight, void* packed, void* scratch) const override {
    weight_.Run(weight, packed, scratch);
  }

  void Run(const Buffers& buffers) const override {
    auto* const scratch = static_cast<std::byte*>(buffers.scratch);
    const auto stage = [&](const Reorder& reorder, const void* data, size_t offset) -> const void* {
      if (!reorder) return data;
      reorder.Run(data, scratch + offset, scratch);
      return scratch + offset;
    };
    const void* input = stage(input_, buffers.input, input_offset_);
    const void* bias = stage(bias_, buffers.bias, bias_offset_);
    const void* weight =
        prepacked_ ? buffers.weight : stage(weight_, buffers.weight, weight_offset_);
    void* output = output_ ? scratch + output_offset_ : buffers.output;
    if (addend_) addend_.Run(buffers.output, output, scratch);
    Execute(primitive_, {{DNNL_ARG_SRC, input_.to(), input},
                         {DNNL_ARG_WEIGHTS, weight_.to(), weight},
                         {DNNL_ARG_BIAS, bias_.to(), bias},
                         {DNNL_ARG_DST, output_.from(), output},
                         {DNNL_ARG_SCRATCHPAD, scratch_, scratch}});
    if (output_) output_.Run(output, buffers.output, scratch);
  }

 private:
  // Returns the offset of a new part of the scratch memory.
  size_t Reserve(size_t bytes) {
    constexpr size_t kAlignment = 64;
    const size_t aligned = (bytes + kAlignment - 1) / kAlignment * kAlignment;
    return std::exchange(scratch_bytes_, scratch_bytes_ + aligned);
  }

  dnnl::primitive primitive_;
  std::string description_;
  MemoryDesc scratch_;
  Reorder input_;
  Reorder weight_;
  Reorder bias_;
  Reorder output_;
  Reorder addend_;  // The inverse of output_, for a primitive that accumulates.
  bool prepacked_;
  Packing packing_;
  size_t scratch_bytes_ = 0;
  size_t input_offset_ = 0;
  size_t weight_offset_ = 0;
  size_t bias_offset_ = 0;
  size_t output_offset_ = 0;
};

bool IsOptimised(const dnnl::primitive_desc& desc) {
  return desc && std::string_view(desc.impl_info_str()).find("ref") == std::string_view::npos;
}

}  // namespace

std::shared_ptr<const Kernel> MakePrimitiveKernel(const Problem& problem,
                                                  const OperandDescs& operands,
                                                  const Propose& propose) {
  DataType type = operands.input.get_data_type();
  dnnl::primitive_desc best = propose(type);
  if (type != DataType::f32 && !IsOptimised(best)) {
    type = DataType::f32;
    best = propose(type);
  }
  if (!best) throw Error(ErrorCode::kUnsupported, "oneDNN has no kernel for these shapes");
  return std::make_shared<PrimitiveKernel>(best, operands, problem);
}

}  // namespace aoti::shim::onednn
