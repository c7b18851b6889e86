/// @file
/// Lists, reads and replaces a model's weights: C++ over <aoti/c/weights.h>, which
/// gives the contracts. Failures throw aoti::Error.
///
///     aoti::Tensor bias = aoti::ReadWeight(model, "head.bias");
///     bias.mutable_at<float>({0}) += 1;
///     aoti::UpdateWeights(model, {{"head.bias", bias}});
#pragma once

#include <aoti/c/weights.h>
#include <aoti/dtype.h>
#include <aoti/model.h>
#include <aoti/tensor.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace aoti {

/// See AotiWeightInfo and aoti_model_weight_has_value.
struct WeightInfo {
  std::string name;
  DType dtype;
  std::vector<int64_t> sizes;
  bool has_value;
  bool is_state = false;
};

/// How to update weights.
struct UpdateOptions {
  bool ignore_unknown = false;  ///< See AOTI_UPDATE_IGNORE_UNKNOWN.
  /// If set, the tensors are lent and not copied; see AOTI_UPDATE_LEND. It stands for whatever owns
  /// their memory, and is kept for as long as the model may read any of them.
  std::shared_ptr<const void> lender = nullptr;
};

/// Describes each weight of `model`.
inline std::vector<WeightInfo> ListWeights(const Model& model) {
  std::vector<WeightInfo> all;
  while (const AotiWeightInfo* info = aoti_model_weight(model.get(), all.size())) {
    all.push_back({info->name, static_cast<DType>(info->dtype),
                   std::vector<int64_t>(info->sizes, info->sizes + info->rank),
                   aoti_model_weight_has_value(model.get(), all.size()) != 0,
                   info->struct_size > offsetof(AotiWeightInfo, is_state) && info->is_state != 0});
  }
  return all;
}

/// Copies of the weights of `model` that have these `names`, all from one moment.
inline std::vector<Tensor> ReadWeights(const Model& model, const std::vector<std::string>& names) {
  std::vector<const char*> c_names;
  c_names.reserve(names.size());
  for (const std::string& name : names) c_names.push_back(name.c_str());

  // Reserved first, so that nothing can throw while the copies have no owner.
  std::vector<Tensor> values;
  values.reserve(names.size());
  std::vector<DLManagedTensorVersioned*> c_values(names.size());
  ThrowIfError(aoti_model_read_weights(model.get(), c_names.data(), names.size(), c_values.data()));
  for (DLManagedTensorVersioned* value : c_values) values.emplace_back(value);
  return values;
}

/// A copy of the weight of `model` that has this `name`.
inline Tensor ReadWeight(const Model& model, const std::string& name) {
  return std::move(ReadWeights(model, {name}).front());
}

/// Replaces weights of `model` with copies of `values`, all at once, while other threads may be
/// running it. See aoti_model_update_weights.
inline void UpdateWeights(const Model& model, const std::vector<WeightValue>& values,
                          const UpdateOptions& options = {}) {
  detail::WeightArguments arguments(values, options.lender);
  uint32_t flags = 0;
  if (options.ignore_unknown) flags |= AOTI_UPDATE_IGNORE_UNKNOWN;
  if (options.lender) flags |= AOTI_UPDATE_LEND;
  ThrowIfError(
      aoti_model_update_weights(model.get(), arguments.entries().data(), values.size(), flags));
  arguments.HandOver();
}

}  // namespace aoti
