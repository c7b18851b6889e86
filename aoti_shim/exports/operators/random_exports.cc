// Random numbers. A compiled model cannot hold a generator of its own, so each
// generator argument is null.

#include <cstdint>
#include <optional>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/cpu/factory/factory.h"
#include "aoti_shim/cpu/random/random.h"

struct AtenGeneratorOpaque;
using AtenGeneratorHandle = AtenGeneratorOpaque*;

namespace aoti::shim {
namespace {

// The arguments with which PyTorch describes a new tensor.
struct TensorOptions {
  const int32_t* dtype;
  const int32_t* layout;
  const int32_t* device;
  int32_t device_index;
  const int32_t* pin_memory;
  const int32_t* memory_format = nullptr;

  Tensor Empty(IntSpan sizes, DType default_dtype) const {
    return cpu::Empty(sizes, Decode(OptionalDTypeCode{dtype}).value_or(default_dtype),
                      Decode(OptionalLayoutCode{layout}),
                      Decode(OptionalDeviceCode{device, device_index}),
                      Decode(OptionalFlag{pin_memory}), std::nullopt);
  }

  Tensor EmptyLike(const Tensor& self) const {
    const MemoryFormat format = memory_format != nullptr ? static_cast<MemoryFormat>(*memory_format)
                                                         : MemoryFormat::kPreserve;
    return cpu::EmptyLikeAs(
        self, Decode(OptionalDTypeCode{dtype}), Decode(OptionalLayoutCode{layout}),
        Decode(OptionalDeviceCode{device, device_index}), Decode(OptionalFlag{pin_memory}), format);
  }
};

Tensor Rand(const Tensor& out) { return cpu::FillUniform(out, 0, 1); }
Tensor Randn(const Tensor& out) { return cpu::FillNormal(out, 0, 1); }

}  // namespace

AOTI_SHIM_OP(aoti_torch_cpu_rand,
             "aten::rand(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? "
             "device=None, bool? pin_memory=None) -> Tensor",
             const int64_t* size, int64_t size_len, int32_t* dtype, int32_t* layout,
             int32_t* device, int32_t device_index, int32_t* pin_memory, AtenTensorHandle* out) {
  const TensorOptions options{dtype, layout, device, device_index, pin_memory};
  const auto op = [&](IntSpan sizes) { return Rand(options.Empty(sizes, DType::kFloat32)); };
  return CallOp("rand", op, Returns(out), IntList{size, size_len});
}

AOTI_SHIM_OP(aoti_torch_cpu_rand_generator,
             "aten::rand.generator(SymInt[] size, *, Generator? generator, ScalarType? dtype=None, "
             "Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor",
             const int64_t* size, int64_t size_len, AtenGeneratorHandle* /*generator*/,
             int32_t* dtype, int32_t* layout, int32_t* device, int32_t device_index,
             int32_t* pin_memory, AtenTensorHandle* out) {
  return aoti_torch_cpu_rand(size, size_len, dtype, layout, device, device_index, pin_memory, out);
}

AOTI_SHIM_OP(aoti_torch_cpu_rand_like,
             "aten::rand_like(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? "
             "device=None, bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor",
             AtenTensorHandle self, int32_t* dtype, int32_t* layout, int32_t* device,
             int32_t device_index, int32_t* pin_memory, int32_t* memory_format,
             AtenTensorHandle* out) {
  const TensorOptions options{dtype, layout, device, device_index, pin_memory, memory_format};
  const auto op = [&](const Tensor& like) { return Rand(options.EmptyLike(like)); };
  return CallOp("rand_like", op, Returns(out), self);
}

AOTI_SHIM_OP(aoti_torch_cpu_rand_like_generator,
             "aten::rand_like.generator(Tensor self, *, Generator? generator, ScalarType? "
             "dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None, "
             "MemoryFormat? memory_format=None) -> Tensor",
             AtenTensorHandle self, AtenGeneratorHandle* /*generator*/, int32_t* dtype,
             int32_t* layout, int32_t* device, int32_t device_index, int32_t* pin_memory,
             int32_t* memory_format, AtenTensorHandle* out) {
  return aoti_torch_cpu_rand_like(self, dtype, layout, device, device_index, pin_memory,
                                  memory_format, out);
}

AOTI_SHIM_OP(aoti_torch_cpu_randn,
             "aten::randn(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? "
             "device=None, bool? pin_memory=None) -> Tensor",
             const int64_t* size, int64_t size_len, int32_t* dtype, int32_t* layout,
             int32_t* device, int32_t device_index, int32_t* pin_memory, AtenTensorHandle* out) {
  const TensorOptions options{dtype, layout, device, device_index, pin_memory};
  const auto op = [&](IntSpan sizes) { return Randn(options.Empty(sizes, DType::kFloat32)); };
  return CallOp("randn", op, Returns(out), IntList{size, size_len});
}

AOTI_SHIM_OP(
    aoti_torch_cpu_randn_generator,
    "aten::randn.generator(SymInt[] size, *, Generator? generator, ScalarType? dtype=None, Layout? "
    "layout=None, Device? device=None, bool? pin_memory=None) -> Tensor",
    const int64_t* size, int64_t size_len, AtenGeneratorHandle* /*generator*/, int32_t* dtype,
    int32_t* layout, int32_t* device, int32_t device_index, int32_t* pin_memory,
    AtenTensorHandle* out) {
  return aoti_torch_cpu_randn(size, size_len, dtype, layout, device, device_index, pin_memory, out);
}

AOTI_SHIM_OP(
    aoti_torch_cpu_randn_like,
    "aten::randn_like(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? "
    "device=None, bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor",
    AtenTensorHandle self, int32_t* dtype, int32_t* layout, int32_t* device, int32_t device_index,
    int32_t* pin_memory, int32_t* memory_format, AtenTensorHandle* out) {
  const TensorOptions options{dtype, layout, device, device_index, pin_memory, memory_format};
  const auto op = [&](const Tensor& like) { return Randn(options.EmptyLike(like)); };
  return CallOp("randn_like", op, Returns(out), self);
}

AOTI_SHIM_OP(aoti_torch_cpu_randn_like_generator,
             "aten::randn_like.generator(Tensor self, *, Generator? generator, ScalarType? "
             "dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None, "
             "MemoryFormat? memory_format=None) -> Tensor",
             AtenTensorHandle self, AtenGeneratorHandle* /*generator*/, int32_t* dtype,
             int32_t* layout, int32_t* device, int32_t device_index, int32_t* pin_memory,
             int32_t* memory_format, AtenTensorHandle* out) {
  return aoti_torch_cpu_randn_like(self, dtype, layout, device, device_index, pin_memory,
                                   memory_format, out);
}

AOTI_SHIM_OP(aoti_torch_cpu_randint_low,
             "aten::randint.low(SymInt low, SymInt high, SymInt[] size, *, ScalarType? dtype=4, "
             "Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor",
             int64_t low, int64_t high, const int64_t* size, int64_t size_len, int32_t* dtype,
             int32_t* layout, int32_t* device, int32_t device_index, int32_t* pin_memory,
             AtenTensorHandle* out) {
  const TensorOptions options{dtype, layout, device, device_index, pin_memory};
  const auto op = [&](int64_t from, int64_t to, IntSpan sizes) {
    return cpu::FillRandomIntegers(options.Empty(sizes, DType::kInt64), from, to);
  };
  return CallOp("randint", op, Returns(out), low, high, IntList{size, size_len});
}

AOTI_SHIM_OP(aoti_torch_cpu_randint,
             "aten::randint(SymInt high, SymInt[] size, *, ScalarType? dtype=4, Layout? "
             "layout=None, Device? device=None, bool? pin_memory=None) -> Tensor",
             int64_t high, const int64_t* size, int64_t size_len, int32_t* dtype, int32_t* layout,
             int32_t* device, int32_t device_index, int32_t* pin_memory, AtenTensorHandle* out) {
  return aoti_torch_cpu_randint_low(0, high, size, size_len, dtype, layout, device, device_index,
                                    pin_memory, out);
}

AOTI_SHIM_OP(
    aoti_torch_cpu_randint_generator,
    "aten::randint.generator(SymInt high, SymInt[] size, *, Generator? generator, ScalarType? "
    "dtype=4, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor",
    int64_t high, const int64_t* size, int64_t size_len, AtenGeneratorHandle* /*generator*/,
    int32_t* dtype, int32_t* layout, int32_t* device, int32_t device_index, int32_t* pin_memory,
    AtenTensorHandle* out) {
  return aoti_torch_cpu_randint_low(0, high, size, size_len, dtype, layout, device, device_index,
                                    pin_memory, out);
}

AOTI_SHIM_OP(aoti_torch_cpu_randint_low_out,
             "aten::randint.low_out(SymInt low, SymInt high, SymInt[] size, *, Tensor(a!) out) -> "
             "Tensor(a!)",
             AtenTensorHandle out, int64_t low, int64_t high, const int64_t* size,
             int64_t size_len) {
  const auto op = [](const Tensor& result, int64_t from, int64_t to, IntSpan sizes) {
    cpu::Require(result.sizes() == sizes, "expected an output of sizes ", sizes, ", got ", result);
    cpu::FillRandomIntegers(result, from, to);
  };
  return CallOp("randint", op, Returns(), Out{out}, low, high, IntList{size, size_len});
}

AOTI_SHIM_OP(aoti_torch_cpu_randint_like_low_dtype,
             "aten::randint_like.low_dtype(Tensor self, SymInt low, SymInt high, *, ScalarType? "
             "dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None, "
             "MemoryFormat? memory_format=None) -> Tensor",
             AtenTensorHandle self, int64_t low, int64_t high, int32_t* dtype, int32_t* layout,
             int32_t* device, int32_t device_index, int32_t* pin_memory, int32_t* memory_format,
             AtenTensorHandle* out) {
  const TensorOptions options{dtype, layout, device, device_index, pin_memory, memory_format};
  const auto op = [&](const Tensor& like, int64_t from, int64_t to) {
    return cpu::FillRandomIntegers(options.EmptyLike(like), from, to);
  };
  return CallOp("randint_like", op, Returns(out), self, low, high);
}

AOTI_SHIM_OP(
    aoti_torch_cpu_randint_like,
    "aten::randint_like(Tensor self, SymInt high, *, ScalarType? dtype=None, Layout? layout=None, "
    "Device? device=None, bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor",
    AtenTensorHandle self, int64_t high, int32_t* dtype, int32_t* layout, int32_t* device,
    int32_t device_index, int32_t* pin_memory, int32_t* memory_format, AtenTensorHandle* out) {
  return aoti_torch_cpu_randint_like_low_dtype(self, 0, high, dtype, layout, device, device_index,
                                               pin_memory, memory_format, out);
}

AOTI_SHIM_OP(aoti_torch_cpu_randperm,
             "aten::randperm(SymInt n, *, ScalarType? dtype=4, Layout? layout=None, Device? "
             "device=None, bool? pin_memory=None) -> Tensor",
             int64_t n, int32_t* dtype, int32_t* layout, int32_t* device, int32_t device_index,
             int32_t* pin_memory, AtenTensorHandle* out) {
  const TensorOptions options{dtype, layout, device, device_index, pin_memory};
  const auto op = [&](int64_t count) {
    return cpu::FillPermutation(options.Empty({count}, DType::kInt64));
  };
  return CallOp("randperm", op, Returns(out), n);
}

AOTI_SHIM_OP(aoti_torch_cpu_uniform,
             "aten::uniform(Tensor self, float from=0., float to=1., *, Generator? generator=None) "
             "-> Tensor",
             AtenTensorHandle self, double from, double to, AtenGeneratorHandle* /*generator*/,
             AtenTensorHandle* out) {
  const auto op = [](const Tensor& like, auto... parameters) {
    return cpu::FillUniform(EmptyLike(like, like.dtype()), parameters...);
  };
  return CallOp("uniform", op, Returns(out), self, from, to);
}

AOTI_SHIM_OP(aoti_torch_cpu_normal_functional,
             "aten::normal_functional(Tensor self, float mean=0., float std=1., *, Generator? "
             "generator=None) -> Tensor",
             AtenTensorHandle self, double mean, double deviation,
             AtenGeneratorHandle* /*generator*/, AtenTensorHandle* out) {
  const auto op = [](const Tensor& like, auto... parameters) {
    return cpu::FillNormal(EmptyLike(like, like.dtype()), parameters...);
  };
  return CallOp("normal", op, Returns(out), self, mean, deviation);
}

AOTI_SHIM_OP(
    aoti_torch_cpu_exponential,
    "aten::exponential(Tensor self, float lambd=1., *, Generator? generator=None) -> Tensor",
    AtenTensorHandle self, double rate, AtenGeneratorHandle* /*generator*/, AtenTensorHandle* out) {
  const auto op = [](const Tensor& like, auto... parameters) {
    return cpu::FillExponential(EmptyLike(like, like.dtype()), parameters...);
  };
  return CallOp("exponential", op, Returns(out), self, rate);
}

AOTI_SHIM_OP(aoti_torch_cpu_bernoulli__Tensor,
             "aten::bernoulli_.Tensor(Tensor(a!) self, Tensor p, *, Generator? generator=None) -> "
             "Tensor(a!)",
             AtenTensorHandle self, AtenTensorHandle p, AtenGeneratorHandle* /*generator*/) {
  return CallOp("bernoulli_", cpu::FillBernoulli, Returns(), Out{self}, p);
}

AOTI_SHIM_OP(aoti_torch_cpu_bernoulli__float,
             "aten::bernoulli_.float(Tensor(a!) self, float p=0.5, *, Generator? generator=None) "
             "-> Tensor(a!)",
             AtenTensorHandle self, double p, AtenGeneratorHandle* /*generator*/) {
  const auto op = [](const Tensor& result, double probability) {
    cpu::FillBernoulli(result, ScalarTensor(probability));
  };
  return CallOp("bernoulli_", op, Returns(), Out{self}, p);
}

AOTI_SHIM_OP(aoti_torch_cpu_native_dropout,
             "aten::native_dropout(Tensor input, float p, bool? train) -> (Tensor, Tensor)",
             AtenTensorHandle input, double p, int32_t* train, AtenTensorHandle* output,
             AtenTensorHandle* mask) {
  return CallOp("native_dropout", cpu::Dropout, Returns(output, mask), input, p,
                OptionalFlag{train});
}

}  // namespace aoti::shim
