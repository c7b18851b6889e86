#include "aoti_runner/weights/weights.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "aoti_shim/core/storage_alias.h"
#include "base/fail.h"

namespace aoti::runner {
namespace {

Weight AbsentWeight(const formats::WeightSpec& spec, shim::StorageKind kind, Device device) {
  if (!spec.dtype || spec.shape.size() != spec.strides.size()) {
    Fail(ErrorCode::kBadFormat, "the packaged source does not describe the weight ",
         spec.original_fqn);
  }
  Weight weight{spec.original_fqn,
                *spec.dtype,
                spec.shape,
                spec.strides,
                kind,
                spec.on_host ? Device() : device,
                {}};
  if (shim::SpannedBytes(weight.sizes, weight.strides, 1) == 0) {
    weight.value =
        shim::Tensor::EmptyStrided(weight.dtype, weight.sizes, weight.strides, weight.device);
  }
  return weight;
}

}  // namespace

shim::Tensor Weight::NewAlias() const {
  return {AliasOf(value.storage()), dtype, sizes, strides, value.offset()};
}

Weights::Weights(const formats::CompiledModel& model, Device device, shim::Precision precision)
    : packaged(std::make_shared<WeightMemory>(model.weights.bytes)),
      kind(HasConstantWeights(model) ? shim::StorageKind::kConstantWeight
                                     : shim::StorageKind::kMutableWeight),
      packing(std::make_shared<WeightPacking>(model, precision)) {
  if (model.weights.storage != formats::WeightStorage::kAbsent || !model.source) return;
  for (const formats::WeightSpec& spec : model.source->weights) {
    if (!spec.from_folded) list.push_back(AbsentWeight(spec, KindAt(list.size()), device));
  }
}

void Weights::Prepare() const {
  for (size_t position = 0; position < list.size(); ++position) {
    packing->Prepare(position, list[position].value);
  }
}

bool Weights::MayRoundAny() const {
  return std::ranges::any_of(list, [&](const Weight& weight) {
    return packing->MayRound(&weight - list.data(), weight.dtype, shim::Product(weight.sizes),
                             weight.kind);
  });
}

std::string Weights::DescribeMissing() const {
  std::vector<std::string_view> names;
  for (const Weight& weight : list) {
    if (!weight.value.defined()) names.push_back(weight.name);
  }
  if (names.empty()) return "";
  return Concat("it was compiled without its weights, and these have not been given: ", Join(names),
                "; give them with --weights, the load options or an update");
}

bool HasConstantWeights(const formats::CompiledModel& model) {
  if (model.weights.storage != formats::WeightStorage::kAbsent) return model.weights.constant;
  // PyTorch picks the section in the same way when it holds only a placeholder.
  const Elf64_Sym* placeholder = model.elf.FindDefinition(formats::kWeightsSymbol);
  return placeholder != nullptr && model.elf.SectionName(*placeholder) == ".lrodata";
}

}  // namespace aoti::runner
