#include "aoti_runner/program.h"

#include <array>
#include <span>

#include "aoti_runner/kernel_needs.h"

namespace aoti::runner {

Program::Program(const schemas::CompiledModel& model, const LoadSettings& settings)
    : storage(model.weights.storage),
      weights(model.weights.bytes, model.weights.constant),
      model_checks_inputs(model.signature() == nullptr && settings.fallback_checks),
      max_team_size(model.max_team_size.value_or(0)),
      min_team_size(model.min_team_size.value_or(1)),
      ops(settings.ops),
      executor(model.op_calls(), ops,
               model.signature() != nullptr ? model.source->buffers : proxy::BufferSpecs()) {
  if (model.may_use_matrix_unit) EnableMatrixUnit();
  std::span<std::byte> weights_in_library = weights.bytes();
  if (storage == schemas::WeightStorage::kBlob) {
    model.files.weights_blob.value().ReadInto(std::array{weights.bytes()});
    weights_in_library = {};
  }
  image = std::make_shared<shim::LibraryImage>(model.files.library, model.elf, model.weights.offset,
                                               weights_in_library);
}

}  // namespace aoti::runner
