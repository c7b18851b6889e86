// Whether gradients are scaled or sparse has no effect on the forward pass.

#include <array>
#include <cstdint>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/cpu/embedding/embedding_backward.h"
#include "aoti_shim/cpu/embedding/embedding_bag.h"

namespace aoti::shim {
namespace {

template <bool kForwardOnly>
std::array<Tensor, 4> EmbeddingBag(const Tensor& weight, const Tensor& indices,
                                   const Tensor& offsets, int64_t mode,
                                   const Tensor& per_sample_weights, bool include_last_offset,
                                   int64_t padding_idx) {
  return cpu::EmbeddingBag(weight, indices, offsets, per_sample_weights,
                           {.mode = cpu::ToBagMode(mode),
                            .include_last_offset = include_last_offset,
                            .padding_idx = padding_idx,
                            .forward_only = kForwardOnly});
}

}  // namespace

AOTI_SHIM_OP(
    aoti_torch_cpu__embedding_bag,
    "aten::_embedding_bag(Tensor weight, Tensor indices, Tensor offsets, bool "
    "scale_grad_by_freq=False, int mode=0, bool sparse=False, Tensor? per_sample_weights=None, "
    "bool include_last_offset=False, int padding_idx=-1) -> (Tensor, Tensor, Tensor, Tensor)",
    AtenTensorHandle weight, AtenTensorHandle indices, AtenTensorHandle offsets,
    int32_t /*scale_grad_by_freq*/, int64_t mode, int32_t /*sparse*/,
    AtenTensorHandle* per_sample_weights, int32_t include_last_offset, int64_t padding_idx,
    AtenTensorHandle* ret0, AtenTensorHandle* ret1, AtenTensorHandle* ret2,
    AtenTensorHandle* ret3) {
  return CallOp("embedding_bag", EmbeddingBag<false>, Returns(ret0, ret1, ret2, ret3), weight,
                indices, offsets, mode, per_sample_weights, include_last_offset != 0, padding_idx);
}

AOTI_SHIM_OP(
    aoti_torch_cpu__embedding_bag_forward_only,
    "aten::_embedding_bag_forward_only(Tensor weight, Tensor indices, Tensor offsets, bool "
    "scale_grad_by_freq=False, int mode=0, bool sparse=False, Tensor? per_sample_weights=None, "
    "bool include_last_offset=False, int padding_idx=-1) -> (Tensor, Tensor, Tensor, Tensor)",
    AtenTensorHandle weight, AtenTensorHandle indices, AtenTensorHandle offsets,
    int32_t /*scale_grad_by_freq*/, int64_t mode, int32_t /*sparse*/,
    AtenTensorHandle* per_sample_weights, int32_t include_last_offset, int64_t padding_idx,
    AtenTensorHandle* ret0, AtenTensorHandle* ret1, AtenTensorHandle* ret2,
    AtenTensorHandle* ret3) {
  return CallOp("embedding_bag", EmbeddingBag<true>, Returns(ret0, ret1, ret2, ret3), weight,
                indices, offsets, mode, per_sample_weights, include_last_offset != 0, padding_idx);
}

// The deprecated name.
AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch__embedding_bag, AtenTensorHandle weight,
                   AtenTensorHandle indices, AtenTensorHandle offsets, int32_t scale_grad_by_freq,
                   int32_t mode, int32_t sparse, AtenTensorHandle per_sample_weights,
                   int32_t include_last_offset, int32_t padding_idx, AtenTensorHandle* ret0,
                   AtenTensorHandle* ret1, AtenTensorHandle* ret2, AtenTensorHandle* ret3) {
  return aoti_torch_cpu__embedding_bag(weight, indices, offsets, scale_grad_by_freq, mode, sparse,
                                       &per_sample_weights, include_last_offset, padding_idx, ret0,
                                       ret1, ret2, ret3);
}

AOTI_SHIM_OP(
    aoti_torch_cpu__embedding_bag_dense_backward,
    "aten::_embedding_bag_dense_backward(Tensor grad, Tensor indices, Tensor offset2bag, Tensor "
    "bag_size, Tensor maximum_indices, SymInt num_weights, bool scale_grad_by_freq, int mode, "
    "Tensor? per_sample_weights, int padding_idx=-1) -> Tensor",
    AtenTensorHandle grad, AtenTensorHandle indices, AtenTensorHandle offset2bag,
    AtenTensorHandle bag_size, AtenTensorHandle maximum_indices, int64_t num_weights,
    int32_t scale_grad_by_freq, int64_t mode, AtenTensorHandle* per_sample_weights,
    int64_t padding_idx, AtenTensorHandle* ret0) {
  return CallOp("_embedding_bag_dense_backward", cpu::EmbeddingBagBackward, Returns(ret0), grad,
                indices, offset2bag, bag_size, maximum_indices, num_weights,
                scale_grad_by_freq != 0, mode, per_sample_weights, padding_idx);
}

AOTI_SHIM_OP(aoti_torch_cpu__embedding_bag_per_sample_weights_backward,
             "aten::_embedding_bag_per_sample_weights_backward(Tensor grad, Tensor weight, Tensor "
             "indices, Tensor offsets, Tensor offset2bag, int mode, int padding_idx=-1) -> Tensor",
             AtenTensorHandle grad, AtenTensorHandle weight, AtenTensorHandle indices,
             AtenTensorHandle offsets, AtenTensorHandle offset2bag, int64_t mode,
             int64_t padding_idx, AtenTensorHandle* ret0) {
  return CallOp("_embedding_bag_per_sample_weights_backward", cpu::PerSampleWeightsBackward,
                Returns(ret0), grad, weight, indices, offsets, offset2bag, mode, padding_idx);
}

}  // namespace aoti::shim
