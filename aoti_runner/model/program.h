#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "aoti_runner/inputs/call_inputs.h"
#include "aoti_runner/model/gpu_program.h"
#include "aoti_runner/options/options.h"
#include "aoti_runner/weights/weight_memory.h"
#include "aoti_runner/weights/weights.h"
#include "aoti_shim/cpu/quantized/int4_layout.h"
#include "aoti_shim/link/library_image.h"
#include "formats/package/compiled_model.h"
#include "formats/package/state_plan.h"
#include "proxy_executor/plans/executor.h"

namespace aoti::runner {

// What the instances of a model share, whatever their weights. It refers to no file.
struct Program {
  // Reads and verifies the code, and in the same pass the packaged weights. Plans the custom op
  // calls.
  Program(const formats::CompiledModel& model, const formats::ModelState& state,
          const LoadSettings& settings, Device its_device);

  Device device;
  std::unique_ptr<const GpuProgram> gpu;  // Null for a CPU model.
  int num_threads;                        // 0 is OpenMP's default.
  formats::WeightStorage storage;
  // Laid out as PyTorch serialises them. Their pages may go, but the addresses stay, as each new
  // instance goes through the motions of loading its weights from there.
  std::shared_ptr<WeightMemory> packaged_weights;
  WeightRange weights;   // Known once the first instance has declared them.
  bool has_buffers;      // Whether it views any state that sessions copy.
  size_t num_constants;  // Folded ones too, if it has buffers.
  std::optional<formats::Signature> signature;
  formats::bounds::SizeRules size_rules;
  bool has_host_tensors;
  bool uses_int4_weights;
  std::optional<shim::cpu::Int4Layout> int4_layout;
  std::shared_ptr<const shim::LibraryImage> image;
  bool model_checks_inputs;
  PermutedInputs permuted_inputs;
  formats::TeamRules team_rules;
  proxy::OpRegistry ops;
  std::vector<std::string> replaced_libraries;  // Those that it needs, and that we stand in for.
  proxy::Executor executor;
  bool links_cuda_runtime;  // Whether it names one among its libraries, and so is not to get ours.
  bool may_divide_integers;
  bool loses_handles;  // On every run, so that the runtime must delete them.
};

}  // namespace aoti::runner
