#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/cpu/embedding/embedding.h"
#include "aoti_shim/cpu/embedding/embedding_backward.h"
#include "aoti_shim/cpu/index/advanced_index.h"
#include "aoti_shim/cpu/index/index_select.h"
#include "aoti_shim/cpu/index/make_indices.h"
#include "aoti_shim/cpu/index/mask.h"
#include "aoti_shim/cpu/index/scatter.h"
#include "aoti_shim/cpu/pointwise/compare.h"
#include "proxy_executor/aten/family.h"

namespace aoti::proxy {
namespace {

using shim::Tensor;
using OptionalTensors = List<std::optional<Tensor>>;

std::vector<Tensor> ToIndices(OptionalTensors list) {
  std::vector<Tensor> indices;
  indices.reserve(list.size());
  for (const std::optional<Tensor>& index : list) indices.push_back(index.value_or(Tensor()));
  return indices;
}

Tensor Index(const Tensor& self, OptionalTensors indices) {
  return cpu::Index(self, ToIndices(indices));
}

Tensor IndexPut(const Tensor& self, OptionalTensors indices, const Tensor& values,
                bool accumulate) {
  return cpu::IndexPut(self, ToIndices(indices), values, accumulate);
}

Tensor IndexPutInPlace(const Tensor& self, OptionalTensors indices, const Tensor& values,
                       bool accumulate) {
  cpu::IndexPutOut(self, self, ToIndices(indices), values, accumulate);
  return self;
}

Tensor Gather(const Tensor& self, int64_t dim, const Tensor& index, bool /*sparse_grad*/) {
  return cpu::Gather(self, dim, index);
}

// The forms of an operator that writes to `out`: one that makes its result, and one in place.
template <auto kOut>
struct FormsOf;
template <typename... Args, void (*kOut)(const Tensor&, const Tensor&, Args...)>
struct FormsOf<kOut> {
  static Tensor Functional(const Tensor& self, Args... args) {
    Tensor result = Tensor::Empty(self.dtype(), self.sizes());
    kOut(result, self, args...);
    return result;
  }
  static Tensor InPlace(const Tensor& self, Args... args) {
    kOut(self, self, args...);
    return self;
  }
};

void ScatterWithOut(const Tensor& out, const Tensor& self, int64_t dim, const Tensor& index,
                    const Tensor& src, std::string_view reduce) {
  cpu::ScatterReduceOut(out, self, dim, index, src, reduce, true);
}

void ScatterValueWithOut(const Tensor& out, const Tensor& self, int64_t dim, const Tensor& index,
                         cpu::Number value, std::string_view reduce) {
  ScatterWithOut(out, self, dim, index, cpu::ScatterSource(self, index, value), reduce);
}

void ScatterAddOut(const Tensor& out, const Tensor& self, int64_t dim, const Tensor& index,
                   const Tensor& src) {
  ScatterWithOut(out, self, dim, index, src, "sum");
}

// Defines aten::`name` and aten::`name`_, whose `arguments` follow `self`.
template <auto kOut>
void DefineBothForms(OpDefiner& ops, std::string_view name, std::string_view overload,
                     std::string_view arguments) {
  ops.Def<FormsOf<kOut>::Functional>(Concat("aten::", name, overload),
                                     Concat("(Tensor self, ", arguments, ") -> Tensor").c_str());
  ops.Def<FormsOf<kOut>::InPlace>(
      Concat("aten::", name, "_", overload),
      Concat("(Tensor(a!) self, ", arguments, ") -> Tensor(a!)").c_str());
}

Tensor Embedding(const Tensor& weight, const Tensor& indices, int64_t /*padding_idx*/,
                 bool /*scale_grad_by_freq*/, bool /*sparse*/) {
  return cpu::Embedding(weight, indices);
}

Tensor EmbeddingRenorm(const Tensor& self, const Tensor& indices, double max_norm,
                       double norm_type) {
  return cpu::EmbeddingRenormInPlace(shim::Clone(self), indices, max_norm, norm_type);
}

}  // namespace

Tensor EmbeddingBagBackward(const Tensor& grad, const Tensor& indices, const Tensor& offsets,
                            const Tensor& offset_to_bag, const Tensor& bag_sizes,
                            const Tensor& max_indices, int64_t num_weights, bool by_frequency,
                            int64_t mode, bool sparse,
                            const std::optional<Tensor>& per_sample_weights, int64_t padding_idx) {
  if (sparse) Fail(ErrorCode::kUnsupported, "a sparse gradient is not supported");
  return cpu::EmbeddingBagBackward(
      grad, indices, cpu::BagOfEachIndex(indices, offsets, offset_to_bag), bag_sizes, max_indices,
      num_weights, by_frequency, mode, per_sample_weights.value_or(Tensor()), padding_idx);
}

// An index may be out of range where the mask is false.
Tensor AddWhereMasked(const Tensor& self, const Tensor& mask, OptionalTensors list,
                      const Tensor& values) {
  if (self.numel() == 0) return Clone(self);
  std::vector<Tensor> indices = ToIndices(list);
  for (int64_t axis = 0; axis < std::ssize(indices); ++axis) {
    Tensor& index = indices[axis];
    if (index.defined()) index = cpu::ClampToNumbers(index, -self.size(axis), self.size(axis) - 1);
  }
  return cpu::IndexPut(self, indices, cpu::Where(mask, values, shim::ScalarTensor(false)), true);
}

AOTI_ATEN_OPS(ops) {
  ops.Def("aten::embedding", Embedding,
          "(Tensor weight, Tensor indices, SymInt padding_idx=-1, bool "
          "scale_grad_by_freq=False, bool sparse=False) -> Tensor");
  ops.Def("aten::embedding_renorm", EmbeddingRenorm,
          "(Tensor self, Tensor indices, float max_norm, float norm_type) -> Tensor");
  ops.Def("aten::embedding_renorm_", cpu::EmbeddingRenormInPlace,
          "(Tensor(a!) self, Tensor indices, float max_norm, float norm_type) -> Tensor(a!)");
  ops.Def("aten::gather", Gather,
          "(Tensor self, int dim, Tensor index, *, bool sparse_grad=False) -> Tensor");
  ops.Def("aten::_unsafe_index.Tensor", Index, "(Tensor self, Tensor?[] indices) -> Tensor");
  ops.Def("aten::index_add", cpu::IndexAdd,
          "(Tensor self, int dim, Tensor index, Tensor source, *, Scalar alpha=1) -> Tensor");
  ops.Def("aten::index_copy", cpu::IndexCopy,
          "(Tensor self, int dim, Tensor index, Tensor source) -> Tensor");
  ops.Def("aten::index_fill.int_Scalar", cpu::IndexFill,
          "(Tensor self, int dim, Tensor index, Scalar value) -> Tensor");
  ops.Def("aten::_unsafe_index_put", IndexPut,
          "(Tensor self, Tensor?[] indices, Tensor values, bool accumulate=False) -> Tensor");
  ops.Def(
      "aten::index_put_", IndexPutInPlace,
      "(Tensor(a!) self, Tensor?[] indices, Tensor values, bool accumulate=False) -> Tensor(a!)");
  ops.Def("aten::index_select", cpu::IndexSelect, "(Tensor self, int dim, Tensor index) -> Tensor");
  ops.Def("aten::put", cpu::Put,
          "(Tensor self, Tensor index, Tensor source, bool accumulate=False) -> Tensor");
  ops.Def("aten::take", cpu::Take, "(Tensor self, Tensor index) -> Tensor");
  ops.Def("aten::tril_indices", cpu::TrilIndices,
          "(int row, int col, int offset=0, *, ScalarType? dtype=4, Layout? "
          "layout=None, Device? device=None, bool? pin_memory=None) -> Tensor");
  ops.Def("aten::triu_indices", cpu::TriuIndices,
          "(int row, int col, int offset=0, *, ScalarType? dtype=4, Layout? "
          "layout=None, Device? device=None, bool? pin_memory=None) -> Tensor");

  DefineBothForms<cpu::ScatterOut>(ops, "scatter", ".src", "int dim, Tensor index, Tensor src");
  DefineBothForms<cpu::ScatterValueOut>(ops, "scatter", ".value",
                                        "int dim, Tensor index, Scalar value");
  DefineBothForms<ScatterWithOut>(ops, "scatter", ".reduce",
                                  "int dim, Tensor index, Tensor src, *, str reduce");
  DefineBothForms<ScatterValueWithOut>(ops, "scatter", ".value_reduce",
                                       "int dim, Tensor index, Scalar value, *, str reduce");
  DefineBothForms<ScatterAddOut>(ops, "scatter_add", "", "int dim, Tensor index, Tensor src");
  DefineBothForms<cpu::ScatterReduceOut>(
      ops, "scatter_reduce", ".two",
      "int dim, Tensor index, Tensor src, str reduce, *, bool include_self=True");
  ops.Def("aten::_embedding_bag_backward", EmbeddingBagBackward,
          "(Tensor grad, Tensor indices, Tensor offsets, Tensor offset2bag, Tensor bag_size, "
          "Tensor maximum_indices, SymInt num_weights, bool scale_grad_by_freq, int mode, bool "
          "sparse, Tensor? per_sample_weights, int padding_idx=-1) -> Tensor");
  ops.Def("aten::_unsafe_masked_index_put_accumulate", AddWhereMasked,
          "(Tensor self, Tensor mask, Tensor?[] indices, Tensor values) -> Tensor");
  ops.Def("aten::embedding_dense_backward", cpu::EmbeddingBackward,
          "(Tensor grad_output, Tensor indices, SymInt num_weights, SymInt padding_idx, bool "
          "scale_grad_by_freq) -> Tensor");
}

}  // namespace aoti::proxy
