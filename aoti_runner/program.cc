#include "aoti_runner/program.h"

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

#include "aoti_runner/kernel_needs.h"

namespace aoti::runner {
namespace {

// PyTorch generates this call's residual argument twice, and deletes one of the two handles.
bool LosesHandles(const schemas::ElfFile& library) {
  constexpr std::string_view kCall = "aoti_torch_cpu__qlinear_pointwise_binary_tensor";
  return std::ranges::count(library.imports(), kCall, &schemas::ElfImport::name) > 0;
}

}  // namespace

Program::Program(const schemas::CompiledModel& model, const LoadSettings& settings,
                 std::span<std::byte> weight_bytes)
    : num_threads(settings.num_threads),
      storage(model.weights.storage),
      signature(model.signature() != nullptr ? std::optional(*model.signature()) : std::nullopt),
      model_checks_inputs(model.signature() == nullptr && settings.fallback_checks),
      team_rules(model.team_rules),
      ops(settings.ops),
      executor(model.op_calls(), ops,
               model.signature() != nullptr ? model.source->buffers : proxy::BufferSpecs()),
      loses_handles(LosesHandles(model.elf) && !ops.uses_handles()) {
  if (model.may_use_matrix_unit) EnableMatrixUnit();
  std::span<std::byte> weights_in_library = weight_bytes;
  if (storage == schemas::WeightStorage::kBlob) {
    model.files.weights_blob.value().ReadInto(std::array{weight_bytes});
    weights_in_library = {};
  }
  image = std::make_shared<shim::LibraryImage>(model.files.library, model.elf, model.weights.offset,
                                               weights_in_library);
}

}  // namespace aoti::runner
