#include "aoti_runner/program.h"

#include <array>
#include <span>

namespace aoti::runner {

Program::Program(const schemas::CompiledModel& model, bool own_checks)
    : storage(model.weights.storage),
      weights(model.weights.bytes, model.weights.constant),
      model_checks_inputs(own_checks),
      max_team_size(model.max_team_size.value_or(0)) {
  std::span<std::byte> weights_in_library = weights.bytes();
  if (storage == schemas::WeightStorage::kBlob) {
    model.files.weights_blob.value().ReadInto(std::array{weights.bytes()});
    weights_in_library = {};
  }
  image = std::make_shared<shim::LibraryImage>(model.files.library, model.elf, model.weights.offset,
                                               weights_in_library);
}

}  // namespace aoti::runner
