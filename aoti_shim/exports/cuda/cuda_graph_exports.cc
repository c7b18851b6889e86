// What a model that was compiled with aot_inductor.cudagraphs, or for TunableOp, calls.
#include <memory>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/cuda/client.h"

struct CUDAGraphOpaque;
struct CUDAMemPoolOpaque;
struct CUDATunableOpDynamicDimsGuardOpaque;

namespace aoti::shim {
namespace {

// The allocator keeps a graph's memory by the stream that it was captured on, so a pool is only a
// device.
struct Pool {
  int32_t device;
};

using GraphSlot = std::unique_ptr<cuda::ModelGraph>;

GraphSlot& SlotOf(CUDAGraphOpaque* graph) {
  if (graph == nullptr) Fail(ErrorCode::kInvalidArgument, "got a null graph");
  return *reinterpret_cast<GraphSlot*>(graph);
}

cuda::ModelGraph& Begun(CUDAGraphOpaque* graph) {
  if (SlotOf(graph) == nullptr)
    Fail(ErrorCode::kInvalidArgument, "the graph's capture has not begun");
  return *SlotOf(graph);
}

}  // namespace

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_create_cuda_mem_pool, int32_t device_index,
                   CUDAMemPoolOpaque** out) {
  return Guard("create_cuda_mem_pool",
               [&] { *out = reinterpret_cast<CUDAMemPoolOpaque*>(new Pool{device_index}); });
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_delete_cuda_mem_pool, CUDAMemPoolOpaque* pool) {
  delete reinterpret_cast<Pool*>(pool);
  return kSuccess;
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_create_cuda_graph, int32_t /*keep_graph*/,
                   int64_t /*num_rng_states*/, CUDAGraphOpaque** out) {
  return Guard("create_cuda_graph",
               [&] { *out = reinterpret_cast<CUDAGraphOpaque*>(new GraphSlot); });
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_delete_cuda_graph, CUDAGraphOpaque* graph) {
  delete reinterpret_cast<GraphSlot*>(graph);
  return kSuccess;
}

// Every mode is taken as the relaxed one, which lets the allocator call cudaMalloc meanwhile.
AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_graph_capture_begin, CUDAGraphOpaque* graph,
                   CUDAMemPoolOpaque* pool, int32_t /*capture_mode*/) {
  return Guard("cuda_graph_capture_begin", [&] {
    if (pool == nullptr || SlotOf(graph) != nullptr)
      Fail(ErrorCode::kInvalidArgument, "a graph captures once, into a pool");
    SlotOf(graph) =
        cuda::DeviceGuard(reinterpret_cast<Pool*>(pool)->device).library().BeginCapture();
  });
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_graph_capture_end, CUDAGraphOpaque* graph) {
  return Guard("cuda_graph_capture_end", [&] { Begun(graph).End(); });
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_graph_replay, CUDAGraphOpaque* graph) {
  return GuardUnlessStopped("cuda_graph_replay", [&] { Begun(graph).Launch(); });
}

// The guard tells TunableOp which sizes vary. PyTorch, too, gives none unless that is tuning.
AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_create_cuda_tunableop_dynamic_dims_guard,
                   uint8_t /*dynamic_dims_mask*/, CUDATunableOpDynamicDimsGuardOpaque** out) {
  *out = nullptr;
  return kSuccess;
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_delete_cuda_tunableop_dynamic_dims_guard,
                   CUDATunableOpDynamicDimsGuardOpaque* /*guard*/) {
  return kSuccess;
}

}  // namespace aoti::shim
