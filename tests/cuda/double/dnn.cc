// Stands in for libcudnn's graph API, for one convolution.
//
// Its heuristics suggest three engines: one on tensor cores, one that proves unsupported, and one
// that wants a workspace.

#include <cudnn.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>
#include <vector>

#include "tests/cuda/double/gpu.h"
#include "tests/cuda/double/numbers.h"

namespace aoti::fake {
namespace {

enum Engine : uint8_t { kTensorCores, kUnsupported, kPlain, kEngineCount };
constexpr int64_t kPlainWorkspaceBytes = 3000;

// Like the real ones, it refers to other descriptors, which must outlive it.
struct Node {
  int64_t Integer(cudnnBackendAttributeName_t name) const { return attributes.at(name).front(); }
  const Node& Child(cudnnBackendAttributeName_t name) const {
    return *reinterpret_cast<const Node*>(Integer(name));
  }

  cudnnBackendDescriptorType_t type;
  std::map<cudnnBackendAttributeName_t, std::vector<int64_t>> attributes;
  bool is_final = false;
  Engine engine = kPlain;
  const Node* graph = nullptr;
};

Node& NodeOf(cudnnBackendDescriptor_t descriptor) { return *static_cast<Node*>(descriptor); }

// With three spatial dimensions, the first of which may be made up.
struct Operand {
  Operand(const Node& tensor, const Node& pack)
      : sizes(tensor.attributes.at(CUDNN_ATTR_TENSOR_DIMENSIONS)),
        strides(tensor.attributes.at(CUDNN_ATTR_TENSOR_STRIDES)) {
    const std::vector<int64_t>& ids = pack.attributes.at(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS);
    const int64_t address =
        pack.attributes.at(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS)
            .at(std::ranges::find(ids, tensor.Integer(CUDNN_ATTR_TENSOR_UNIQUE_ID)) - ids.begin());
    const std::map<int64_t, cudaDataType_t> types = {{CUDNN_DATA_HALF, CUDA_R_16F},
                                                     {CUDNN_DATA_BFLOAT16, CUDA_R_16BF},
                                                     {CUDNN_DATA_FLOAT, CUDA_R_32F},
                                                     {CUDNN_DATA_DOUBLE, CUDA_R_64F}};
    elements = {reinterpret_cast<const void*>(address),
                types.at(tensor.Integer(CUDNN_ATTR_TENSOR_DATA_TYPE))};
    for (const int64_t size : sizes) count *= size;
    Demand(address % tensor.Integer(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT) == 0,
           "a tensor needs the alignment that it was described with");
    Demand(TheGpu()->DeviceOf(elements.data, count * elements.element_size()) == Gpu::UseDevice(),
           "a tensor must lie in the current device's memory");
    if (sizes.size() == 5) return;
    sizes.insert(sizes.begin() + 2, 1);
    strides.insert(strides.begin() + 2, 0);
  }

  std::vector<double> Read() const {
    std::vector<double> values(count);
    for (int64_t i = 0; i < count; ++i) values[i] = elements.Read(i).real();
    return values;
  }

  Elements elements;
  std::vector<int64_t> sizes;
  std::vector<int64_t> strides;
  int64_t count = 1;
};

// y = x * w, or else the gradient for x.
struct Convolution {
  // Calls `body` with the offsets in x, w and y of each term of the sum.
  template <typename Body>
  void ForEachTerm(const Body& body) const {
    const int64_t outputs_per_group = y.sizes[1] / (x.sizes[1] / w.sizes[1]);
    for (int64_t term = 0; term < y.count * w.sizes[2] * w.sizes[3] * w.sizes[4]; ++term) {
      int64_t rest = term;
      const auto take = [&](int64_t size) { return std::exchange(rest, rest / size) % size; };
      const int64_t image = take(y.sizes[0]);
      const int64_t channel = take(y.sizes[1]);
      int64_t at_x = image * x.strides[0] + channel / outputs_per_group * w.sizes[1] * x.strides[1];
      int64_t at_w = channel * w.strides[0];
      int64_t at_y = image * y.strides[0] + channel * y.strides[1];
      bool is_inside = true;
      for (int axis = 2; axis < 5; ++axis) {
        const int64_t place = take(y.sizes[axis]);
        const int64_t tap = take(w.sizes[axis]);
        const int64_t source =
            place * stride[axis - 2] - padding[axis - 2] + tap * dilation[axis - 2];
        is_inside = is_inside && source >= 0 && source < x.sizes[axis];
        at_x += source * x.strides[axis];
        at_w += tap * w.strides[axis];
        at_y += place * y.strides[axis];
      }
      for (int64_t i = 0; is_inside && i < w.sizes[1]; ++i) {
        body(at_x + i * x.strides[1], at_w + i * w.strides[1], at_y);
      }
    }
  }

  bool HasConsistentSizes() const {
    for (int axis = 2; axis < 5; ++axis) {
      const int64_t span = (w.sizes[axis] - 1) * dilation[axis - 2] + 1;
      const int64_t room = x.sizes[axis] + 2 * padding[axis - 2] - span;
      if (room < 0 || y.sizes[axis] != room / stride[axis - 2] + 1) return false;
    }
    return x.sizes[0] == y.sizes[0] && y.sizes[1] == w.sizes[0] && x.sizes[1] % w.sizes[1] == 0;
  }

  void operator()() const {
    const Operand& result = is_forward ? y : x;
    const std::vector<double> input = (is_forward ? x : y).Read();
    const std::vector<double> weight = w.Read();
    std::vector<double> sums(result.count);
    ForEachTerm([&](int64_t at_x, int64_t at_w, int64_t at_y) {
      sums[is_forward ? at_y : at_x] += input[is_forward ? at_x : at_y] * weight[at_w];
    });
    for (int64_t i = 0; i < result.count; ++i) result.elements.Write(i, sums[i]);
  }

  bool is_forward;
  Operand x, w, y;
  std::vector<int64_t> stride, padding, dilation;
};

Convolution ReadConvolution(const Node& operation, const Node& pack) {
  const bool is_forward = operation.type == CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR;
  const auto part = [&](cudnnBackendAttributeName_t forward,
                        cudnnBackendAttributeName_t backward) -> const Node& {
    return operation.Child(is_forward ? forward : backward);
  };
  const auto per_axis = [&](cudnnBackendAttributeName_t name, int64_t neutral) {
    std::vector<int64_t> values = part(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
                                       CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC)
                                      .attributes.at(name);
    if (values.size() == 2) values.insert(values.begin(), neutral);
    return values;
  };
  return {is_forward,
          {part(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X,
                CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX),
           pack},
          {part(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
                CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W),
           pack},
          {part(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y,
                CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY),
           pack},
          per_axis(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, 1),
          per_axis(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, 0),
          per_axis(CUDNN_ATTR_CONVOLUTION_DILATIONS, 1)};
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

size_t cudnnGetVersion() { return TheGpu()->machine.cudnn_version; }

const char* cudnnGetErrorString(cudnnStatus_t status) {
  return status == CUDNN_STATUS_NOT_SUPPORTED ? "CUDNN_STATUS_NOT_SUPPORTED"
                                              : "CUDNN_STATUS_BAD_PARAM";
}

// A handle is its stream.
cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) {
  *handle = reinterpret_cast<cudnnHandle_t>(new cudaStream_t());
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
  delete reinterpret_cast<cudaStream_t*>(handle);
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  *reinterpret_cast<cudaStream_t*>(handle) = stream;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t type,
                                           cudnnBackendDescriptor_t* descriptor) {
  *descriptor = new Node{type};
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t descriptor) {
  delete &NodeOf(descriptor);
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t descriptor,
                                       cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, int64_t count,
                                       const void* values) {
  if (NodeOf(descriptor).is_final) return CUDNN_STATUS_BAD_PARAM;
  const bool is_wide = type == CUDNN_TYPE_INT64 || type == CUDNN_TYPE_DOUBLE ||
                       type == CUDNN_TYPE_VOID_PTR || type == CUDNN_TYPE_HANDLE ||
                       type == CUDNN_TYPE_BACKEND_DESCRIPTOR;
  const size_t size = is_wide ? 8 : 4;
  std::vector<int64_t>& stored = NodeOf(descriptor).attributes[name] = std::vector<int64_t>(count);
  for (int64_t i = 0; i < count; ++i)
    std::memcpy(&stored[i], static_cast<const char*>(values) + i * size, size);
  const bool is_unfinished =
      type == CUDNN_TYPE_BACKEND_DESCRIPTOR && !NodeOf(descriptor).Child(name).is_final;
  return is_unfinished ? CUDNN_STATUS_BAD_PARAM : CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t descriptor) {
  Node& node = NodeOf(descriptor);
  if (node.type == CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR) ++TheGpu()->records.plans;
  if (node.type == CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR) {
    node.engine = node.Child(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG).engine;
    if (node.engine == kUnsupported) return CUDNN_STATUS_NOT_SUPPORTED;
  }
  node.is_final = true;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t descriptor,
                                       cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t /*type*/, int64_t capacity,
                                       int64_t* count, void* values) {
  const Node& node = NodeOf(descriptor);
  if (!node.is_final) return CUDNN_STATUS_NOT_INITIALIZED;
  const auto fill = [&](int64_t index, Engine engine, const Node* graph) {
    Node& result = NodeOf(static_cast<cudnnBackendDescriptor_t*>(values)[index]);
    result = {result.type, {}, true, engine, graph};
  };
  *count = 1;
  if (name == CUDNN_ATTR_ENGINEHEUR_RESULTS) {
    *count = kEngineCount;
    for (int64_t i = 0; i < std::min(capacity, *count); ++i) {
      fill(i, static_cast<Engine>(i), &node.Child(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH));
    }
  } else if (name == CUDNN_ATTR_ENGINECFG_ENGINE) {
    fill(0, node.engine, node.graph);
  } else if (name == CUDNN_ATTR_ENGINE_GLOBAL_INDEX) {
    *static_cast<int64_t*>(values) = TheGpu()->machine.first_engine + node.engine;
  } else if (name == CUDNN_ATTR_ENGINE_NUMERICAL_NOTE) {
    *count = node.engine == kTensorCores ? 1 : 0;
    *static_cast<cudnnBackendNumericalNote_t*>(values) = CUDNN_NUMERICAL_NOTE_TENSOR_CORE;
  } else if (name == CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE) {
    *static_cast<int64_t*>(values) = node.engine == kPlain ? kPlainWorkspaceBytes : 0;
  } else {
    return CUDNN_STATUS_BAD_PARAM;
  }
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t plan,
                                  cudnnBackendDescriptor_t variant_pack) {
  const Gpu::Access gpu;
  const Node& configuration = NodeOf(plan).Child(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG);
  const Node& pack = NodeOf(variant_pack);
  const Convolution convolution =
      ReadConvolution(configuration.graph->Child(CUDNN_ATTR_OPERATIONGRAPH_OPS), pack);
  if (!convolution.HasConsistentSizes()) return CUDNN_STATUS_BAD_PARAM;
  const auto* workspace =
      reinterpret_cast<const void*>(pack.Integer(CUDNN_ATTR_VARIANT_PACK_WORKSPACE));
  Demand(configuration.engine != kPlain || gpu->DeviceOf(workspace, kPlainWorkspaceBytes),
         "an engine needs the workspace that it asked for");
  gpu->records.used_tf32 =
      configuration.engine == kTensorCores && convolution.x.elements.type == CUDA_R_32F;
  const cudaError_t status = gpu->Enqueue(*reinterpret_cast<cudaStream_t*>(handle), convolution);
  return status == cudaSuccess ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_EXECUTION_FAILED;
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace aoti::fake
