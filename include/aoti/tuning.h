/// @file
/// Finds the fastest kernels for a model: C++ over <aoti/c/tuning.h>, which gives
/// the contracts. Failures throw aoti::Error.
///
///     aoti::TuneOptions options;
///     options.output_path = "bert.tuning";
///     aoti::Tune(aoti::Model("bert.pt2"), {ids, mask}, options);
#pragma once

#include <aoti/c/tuning.h>
#include <aoti/model.h>
#include <aoti/span.h>
#include <aoti/tensor.h>

#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

namespace aoti {

/// See AotiTuneOptions. An empty string or 0 is the default.
struct TuneOptions {
  std::string output_path;
  double seconds = 0;
  int32_t num_threads = 0;
};

/// Returns the report, as JSON; see aoti_model_tune.
inline std::string Tune(const Model& model, Span<TensorView> inputs,
                        const TuneOptions& options = {}) {
  std::vector<const DLManagedTensorVersioned*> c_inputs;
  c_inputs.reserve(inputs.size());
  for (const TensorView& input : inputs) c_inputs.push_back(&input.dlpack());

  AotiTuneOptions c_options{};
  c_options.struct_size = sizeof(c_options);
  c_options.output_path = detail::NullIfEmpty(options.output_path);
  c_options.seconds = options.seconds;
  c_options.num_threads = options.num_threads;
  char* json = nullptr;
  ThrowIfError(aoti_model_tune(model.get(), &c_options, c_inputs.data(), c_inputs.size(), &json));
  return detail::TakeString(json);
}

inline std::string Tune(const Model& model, std::initializer_list<TensorView> inputs,
                        const TuneOptions& options = {}) {
  return Tune(model, Span<TensorView>(inputs), options);
}

inline std::string Tune(const Model& model, const std::vector<Tensor>& inputs,
                        const TuneOptions& options = {}) {
  const std::vector<TensorView> views(inputs.begin(), inputs.end());
  return Tune(model, Span<TensorView>(views), options);
}

}  // namespace aoti
