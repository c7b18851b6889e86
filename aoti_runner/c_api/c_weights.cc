// <aoti/c/weights.h>, over runner::LoadedPackage.

#include <aoti/c/weights.h>
#include <aoti/tensor.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "aoti_runner/c_api/c_error.h"
#include "aoti_runner/c_api/handles.h"
#include "aoti_runner/options/options.h"
#include "aoti_shim/core/dlpack.h"

using aoti::runner::CatchErrors;
using aoti::runner::Required;

const AotiWeightInfo* aoti_model_weight(const AotiModel* model, size_t index) {
  const auto* entry = model != nullptr ? model->package->weight_index().At(index) : nullptr;
  return entry != nullptr ? &entry->info : nullptr;
}

int32_t aoti_model_weight_has_value(const AotiModel* model, size_t index) {
  return model != nullptr && model->package->WeightHasValue(index) ? 1 : 0;
}

AotiError* aoti_model_read_weights(AotiModel* model, const char* const* names, size_t count,
                                   DLManagedTensorVersioned** values) {
  return CatchErrors(aoti::runner::LabelOf(model), [&] {
    if (count > 0) {
      std::fill_n(Required(values, "values"), count, nullptr);
      Required(names, "names");
    }
    std::vector<aoti::Tensor> exported;
    exported.reserve(count);
    for (aoti::shim::Tensor& copy :
         Required(model, "model")->package->ReadWeights({names, count})) {
      exported.emplace_back(aoti::shim::ExportToDLPack(std::move(copy)));
    }
    std::ranges::transform(exported, values, &aoti::Tensor::Release);
  });
}

AotiError* aoti_model_update_weights(AotiModel* model, const AotiWeightValue* values, size_t count,
                                     uint32_t flags) {
  return CatchErrors(aoti::runner::LabelOf(model), [&] {
    Required(model, "model")
        ->package->UpdateWeights(aoti::runner::ReadUpdate(values, count, flags));
  });
}
