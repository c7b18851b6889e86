#include "aoti_runner/model/program.h"

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

#include "aoti_runner/model/int4_packing.h"
#include "aoti_runner/model/kernel_needs.h"
#include "aoti_shim/link/llvm_openmp.h"

namespace aoti::runner {
namespace {

// PyTorch generates this call's residual argument twice, and deletes one of the two handles.
bool LosesHandles(const formats::ElfFile& library) {
  return library.Imports("aoti_torch_cpu__qlinear_pointwise_binary_tensor");
}

bool LinksCudaRuntime(const formats::ElfFile& library) {
  return std::ranges::any_of(library.DynamicStrings(DT_NEEDED),
                             [](std::string_view name) { return name.starts_with("libcudart."); });
}

PermutedInputs PolicyFor(const formats::CompiledModel& model, bool checks_inputs) {
  if (!checks_inputs) return PermutedInputs::kPass;
  if (model.size_rules.checks_untyped_inputs) return PermutedInputs::kDecide;
  return model.has_arrayref_interface() ? PermutedInputs::kCopy : PermutedInputs::kTry;
}

std::vector<std::string> ReplacedLibraries(const formats::ElfFile& library,
                                           const proxy::OpRegistry& ops) {
  std::vector<std::string> names = ops.library_names();
  for (const std::string_view needed : library.DynamicStrings(DT_NEEDED)) {
    if (shim::IsLlvmOpenMp(needed)) names.emplace_back(needed);
  }
  return names;
}

}  // namespace

Program::Program(const formats::CompiledModel& model, const formats::ModelState& state,
                 const LoadSettings& settings, Device its_device)
    : device(its_device),
      gpu(device.type == DeviceType::kCuda ? std::make_unique<GpuProgram>(model, settings, device)
                                           : nullptr),
      num_threads(settings.num_threads),
      storage(model.weights.storage),
      packaged_weights(std::make_shared<WeightMemory>(model.weights.bytes)),
      has_buffers(std::ranges::any_of(state.buffers, &std::optional<size_t>::has_value)),
      num_constants(has_buffers ? model.source->weights.size() : 0),
      signature(model.signature() != nullptr ? std::optional(*model.signature()) : std::nullopt),
      size_rules(signature || settings.fallback_checks ? model.size_rules
                                                       : formats::bounds::SizeRules()),
      has_host_tensors(gpu == nullptr || model.facts.uses_host_tensors.possibly()),
      uses_int4_weights(UsesInt4Weights(model)),
      int4_layout(Int4LayoutOf(model)),
      model_checks_inputs(model.signature() == nullptr && settings.fallback_checks),
      permuted_inputs(PolicyFor(model, model_checks_inputs)),
      team_rules(model.team_rules),
      ops(settings.ops),
      replaced_libraries(ReplacedLibraries(model.elf, ops)),
      executor(model.op_calls(), ops,
               model.signature() != nullptr ? model.source->buffers : proxy::BufferSpecs()),
      links_cuda_runtime(LinksCudaRuntime(model.elf)),
      may_divide_integers(model.facts.divides_integers.possibly()),
      loses_handles(LosesHandles(model.elf)) {
  if (model.facts.uses_matrix_unit.possibly()) EnableMatrixUnit();
  std::span<std::byte> weights_in_library = packaged_weights->bytes();
  if (storage == formats::WeightStorage::kBlob) {
    model.files.weights_blob.value().ReadInto(std::array{weights_in_library});
    weights_in_library = {};
  }
  image = std::make_shared<shim::LibraryImage>(model.files.library, model.elf, model.weights.offset,
                                               weights_in_library);
}

}  // namespace aoti::runner
