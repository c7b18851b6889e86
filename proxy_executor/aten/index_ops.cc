#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/cpu/embedding/embedding.h"
#include "aoti_shim/cpu/index/advanced_index.h"
#include "aoti_shim/cpu/index/index_select.h"
#include "aoti_shim/cpu/index/make_indices.h"
#include "aoti_shim/cpu/index/mask.h"
#include "aoti_shim/cpu/index/scatter.h"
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

AOTI_ATEN_OPS(ops) {
  ops.Def<Embedding>("aten::embedding",
                     "(Tensor weight, Tensor indices, SymInt padding_idx=-1, bool "
                     "scale_grad_by_freq=False, bool sparse=False) -> Tensor");
  ops.Def<EmbeddingRenorm>(
      "aten::embedding_renorm",
      "(Tensor self, Tensor indices, float max_norm, float norm_type) -> Tensor");
  ops.Def<cpu::EmbeddingRenormInPlace>(
      "aten::embedding_renorm_",
      "(Tensor(a!) self, Tensor indices, float max_norm, float norm_type) -> Tensor(a!)");
  ops.Def<Gather>("aten::gather",
                  "(Tensor self, int dim, Tensor index, *, bool sparse_grad=False) -> Tensor");
  ops.Def<Index>("aten::_unsafe_index.Tensor", "(Tensor self, Tensor?[] indices) -> Tensor");
  ops.Def<cpu::IndexAdd>(
      "aten::index_add",
      "(Tensor self, int dim, Tensor index, Tensor source, *, Scalar alpha=1) -> Tensor");
  ops.Def<cpu::IndexCopy>("aten::index_copy",
                          "(Tensor self, int dim, Tensor index, Tensor source) -> Tensor");
  ops.Def<cpu::IndexFill>("aten::index_fill.int_Scalar",
                          "(Tensor self, int dim, Tensor index, Scalar value) -> Tensor");
  ops.Def<IndexPut>(
      "aten::_unsafe_index_put",
      "(Tensor self, Tensor?[] indices, Tensor values, bool accumulate=False) -> Tensor");
  ops.Def<IndexPutInPlace>(
      "aten::index_put_",
      "(Tensor(a!) self, Tensor?[] indices, Tensor values, bool accumulate=False) -> Tensor(a!)");
  ops.Def<cpu::IndexSelect>("aten::index_select", "(Tensor self, int dim, Tensor index) -> Tensor");
  ops.Def<cpu::Put>("aten::put",
                    "(Tensor self, Tensor index, Tensor source, bool accumulate=False) -> Tensor");
  ops.Def<cpu::Take>("aten::take", "(Tensor self, Tensor index) -> Tensor");
  ops.Def<cpu::TrilIndices>("aten::tril_indices",
                            "(int row, int col, int offset=0, *, ScalarType? dtype=4, Layout? "
                            "layout=None, Device? device=None, bool? pin_memory=None) -> Tensor");
  ops.Def<cpu::TriuIndices>("aten::triu_indices",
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
}

}  // namespace aoti::proxy
