#include "aoti_shim/cuda/library/dnn_graph.h"

#include <array>
#include <string_view>

#include "aoti_shim/cuda/library/plan_cache.h"
#include "aoti_shim/cuda/library/status.h"
#include "base/fail.h"

namespace aoti::shim::cuda {
namespace {

constexpr std::string_view kDescribe = "describe a convolution to cuDNN";

// Those of the input, the weight and the output.
constexpr std::array<int64_t, 3> kTensorIds = {1, 2, 3};

cudnnDataType_t DataTypeOf(DType dtype) {
  switch (dtype) {
    case DType::kFloat16:
      return CUDNN_DATA_HALF;
    case DType::kBFloat16:
      return CUDNN_DATA_BFLOAT16;
    case DType::kFloat32:
      return CUDNN_DATA_FLOAT;
    case DType::kFloat64:
      return CUDNN_DATA_DOUBLE;
    default:
      Fail(ErrorCode::kUnsupported, "cannot convolve tensors of dtype ", dtype, " on a GPU");
  }
}

Descriptor DescribeImage(const Image& image, DType dtype, int64_t id) {
  Descriptor tensor(CUDNN_BACKEND_TENSOR_DESCRIPTOR);
  tensor.Set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, DataTypeOf(dtype))
      .Set(CUDNN_ATTR_TENSOR_DIMENSIONS, image.sizes)
      .Set(CUDNN_ATTR_TENSOR_STRIDES, image.strides)
      .Set(CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, id)
      .Set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64,
           AlignmentOf(image.data, ConvolutionOperation::kMaxAlignment))
      .Finalize();
  return tensor;
}

Descriptor DescribeWindow(const ConvolutionProblem& problem) {
  Descriptor window(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR);
  window
      .Set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE,
           problem.dtype == DType::kFloat64 ? CUDNN_DATA_DOUBLE : CUDNN_DATA_FLOAT)
      .Set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, CUDNN_CROSS_CORRELATION)
      .Set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, CUDNN_TYPE_INT64,
           static_cast<int64_t>(problem.stride.size()))
      .Set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, problem.padding)
      .Set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, problem.padding)
      .Set(CUDNN_ATTR_CONVOLUTION_DILATIONS, problem.dilation)
      .Set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, problem.stride)
      .Finalize();
  return window;
}

// What one kind of operation calls its parts.
struct Roles {
  cudnnBackendDescriptorType_t operation;
  cudnnBackendAttributeName_t input, weight, output, window, alpha, beta;
};

constexpr Roles kForward = {CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
                            CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X,
                            CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
                            CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y,
                            CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
                            CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
                            CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA};

// A transposed convolution is the gradient of an ordinary one, with respect to its input.
constexpr Roles kTransposed = {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
                               CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY,
                               CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
                               CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX,
                               CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
                               CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
                               CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA};

const Roles& RolesIn(const ConvolutionProblem& problem) {
  return problem.transposed ? kTransposed : kForward;
}

}  // namespace

Descriptor::Descriptor(cudnnBackendDescriptorType_t type) {
  cudnnBackendDescriptor_t handle = nullptr;
  Check(cudnnBackendCreateDescriptor(type, &handle), kDescribe);
  handle_.reset(handle);
}

Descriptor& Descriptor::SetArray(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                                 const void* values, int64_t count) {
  Check(cudnnBackendSetAttribute(get(), name, type, count, values), kDescribe);
  return *this;
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes what the handle refers to.
void Descriptor::Finalize() { Check(cudnnBackendFinalize(get()), kDescribe); }

int64_t Descriptor::Get(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                        void* values, int64_t capacity) const {
  int64_t count = 0;
  Check(cudnnBackendGetAttribute(get(), name, type, capacity, &count, values), "query cuDNN");
  return count;
}

ConvolutionOperation::ConvolutionOperation(const ConvolutionProblem& problem)
    : input(DescribeImage(problem.input, problem.dtype, kTensorIds[0])),
      weight(DescribeImage(problem.weight, problem.dtype, kTensorIds[1])),
      output(DescribeImage(problem.output, problem.dtype, kTensorIds[2])),
      window(DescribeWindow(problem)),
      operation(RolesIn(problem).operation) {
  const Roles& roles = RolesIn(problem);
  operation.Set(roles.input, input)
      .Set(roles.weight, weight)
      .Set(roles.output, output)
      .Set(roles.window, window);
  if (problem.dtype == DType::kFloat64) {
    operation.Set(roles.alpha, CUDNN_TYPE_DOUBLE, 1.0).Set(roles.beta, CUDNN_TYPE_DOUBLE, 0.0);
  } else {
    operation.Set(roles.alpha, CUDNN_TYPE_FLOAT, 1.0F).Set(roles.beta, CUDNN_TYPE_FLOAT, 0.0F);
  }
  operation.Finalize();
}

Descriptor BindConvolution(const ConvolutionProblem& problem, void* workspace) {
  const std::array addresses = {problem.input.data, problem.weight.data, problem.output.data};
  Descriptor pack(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
  pack.SetArray(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR,
                static_cast<const void*>(addresses.data()), addresses.size())
      .Set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, kTensorIds)
      .Set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, workspace)
      .Finalize();
  return pack;
}

}  // namespace aoti::shim::cuda
