#include "aoti_shim/cuda/library/dnn.h"

#include <cublasLt.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>
#include <vector>

#include "aoti_shim/cuda/library/allocator.h"
#include "aoti_shim/cuda/library/dnn_errata.h"
#include "aoti_shim/cuda/library/status.h"
#include "base/fail.h"

namespace aoti::shim::cuda {
namespace {

// Engine configurations, the most promising first. None if this mode has nothing to say.
std::vector<Descriptor> Suggest(const Descriptor& graph, cudnnBackendHeurMode_t mode) {
  Descriptor heuristics(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
  heuristics.Set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph)
      .Set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, mode);
  std::vector<Descriptor> configurations;
  if (cudnnBackendFinalize(heuristics.get()) != CUDNN_STATUS_SUCCESS) return configurations;

  const auto read = [&](std::span<cudnnBackendDescriptor_t> results) {
    return heuristics.Get(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR,
                          static_cast<void*>(results.data()), std::ssize(results));
  };
  std::vector<cudnnBackendDescriptor_t> handles(read({}));
  for (cudnnBackendDescriptor_t& handle : handles) {
    handle = configurations.emplace_back(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR).get();
  }
  const int64_t filled = handles.empty() ? 0 : read(handles);
  while (std::ssize(configurations) > filled) configurations.pop_back();
  return configurations;
}

// Whether its engine has no known fault, and is precise enough. On float32, tensor cores mean TF32.
bool IsTrustworthy(const Descriptor& configuration, const ConvolutionProblem& problem,
                   const RunOptions& options) {
  const Descriptor engine(CUDNN_BACKEND_ENGINE_DESCRIPTOR);
  cudnnBackendDescriptor_t handle = engine.get();
  configuration.Get(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_TYPE_BACKEND_DESCRIPTOR,
                    static_cast<void*>(&handle), 1);
  int64_t index = -1;
  engine.Get(CUDNN_ATTR_ENGINE_GLOBAL_INDEX, CUDNN_TYPE_INT64, &index, 1);
  const Installation installation = {CapabilityOf(CurrentDevice()),
                                     static_cast<int64_t>(cudnnGetVersion()),
                                     static_cast<int64_t>(cublasLtGetVersion())};
  if (IsFaultyEngine(index, problem, installation)) return false;

  const DType dtype = problem.dtype;
  std::array<cudnnBackendNumericalNote_t, CUDNN_NUMERICAL_NOTE_TYPE_COUNT> notes{};
  const int64_t count = engine.Get(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE,
                                   notes.data(), notes.size());
  return std::ranges::none_of(std::span(notes).first(std::min<size_t>(count, notes.size())),
                              [&](auto note) {
                                return note == CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS ||
                                       (note == CUDNN_NUMERICAL_NOTE_TENSOR_CORE &&
                                        dtype == DType::kFloat32 && !options.allow_tf32);
                              });
}

}  // namespace

void Dnn::Convolve(const ConvolutionProblem& problem, const RunOptions& options) {
  if (!handle_) handle_ = Create<decltype(handle_)>("set up cuDNN", cudnnCreate);
  if (const KnownStream stream = CurrentStream(); stream.key != stream_) {
    Check(cudnnSetStream(handle_.get(), stream.handle), "set up cuDNN");
    stream_ = stream.key;
  }
  const auto& [dtype, input, weight, output, stride, padding, dilation, transposed] = problem;
  const auto alignment = [](const Image& image) {
    return AlignmentOf(image.data, ConvolutionOperation::kMaxAlignment);
  };
  const PlanKey key(dtype, options.allow_tf32, transposed, input.sizes, input.strides, weight.sizes,
                    weight.strides, output.sizes, output.strides, stride, padding, dilation,
                    alignment(input), alignment(weight), alignment(output));
  Plan& plan = plans_.FindOrMake(key, [&] { return MakePlan(problem); });
  if (plan.engine) {
    Execute(*plan.engine, problem);
  } else {
    plan.engine = RunOnBestEngine(plan.graph, problem, options);
  }
}

Dnn::Plan Dnn::MakePlan(const ConvolutionProblem& problem) const {
  Plan plan = {ConvolutionOperation(problem), Descriptor(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)};
  plan.graph.Set(CUDNN_ATTR_OPERATIONGRAPH_OPS, plan.operation.operation)
      .Set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, handle_.get())
      .Finalize();
  return plan;
}

Dnn::Engine Dnn::RunOnBestEngine(const Descriptor& graph, const ConvolutionProblem& problem,
                                 const RunOptions& options) const {
  Error last(ErrorCode::kUnsupported, "it suggests none");
  for (const cudnnBackendHeurMode_t mode : {CUDNN_HEUR_MODE_INSTANT, CUDNN_HEUR_MODE_FALLBACK}) {
    for (Descriptor& configuration : Suggest(graph, mode)) {
      // A suggestion may prove unsupported, or want more workspace than there is.
      try {
        if (!IsTrustworthy(configuration, problem, options)) continue;
        Engine engine = Build(std::move(configuration));
        Execute(engine, problem);
        return engine;
      } catch (const Error& error) {
        if (error.code() == ErrorCode::kModelFailed) throw;
        if (last.code() != ErrorCode::kOutOfMemory) last = error;
      }
    }
  }
  if (last.code() == ErrorCode::kOutOfMemory) Fail(last.code(), last.what());
  Fail(last.code(), "cuDNN has no engine for this convolution: ", last.what());
}

Dnn::Engine Dnn::Build(Descriptor configuration) const {
  Engine engine = {std::move(configuration), Descriptor(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR)};
  engine.plan.Set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, engine.configuration)
      .Set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, handle_.get())
      .Finalize();
  engine.plan.Get(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64,
                  &engine.workspace_bytes, 1);
  return engine;
}

void Dnn::Execute(const Engine& engine, const ConvolutionProblem& problem) const {
  const Buffer workspace = NewBuffer(engine.workspace_bytes);
  Check(cudnnBackendExecute(handle_.get(), engine.plan.get(),
                            BindConvolution(problem, workspace.get()).get()),
        "run a convolution");
}

}  // namespace aoti::shim::cuda
