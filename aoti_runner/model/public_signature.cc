#include "aoti_runner/model/public_signature.h"

#include <algorithm>
#include <utility>

#include "aoti_shim/core/dlpack.h"
#include "base/fail.h"
#include "formats/signature/call_spec.h"

namespace aoti::runner {

namespace {

std::vector<formats::Names> PossibleNames(const CallInterface& interface,
                                          const formats::CompiledModel& model) {
  if (model.source) return model.source->possible_input_names;
  return formats::PossibleInputNames(interface.in_spec, interface.argument_names.size(),
                                     {interface.argument_names});
}

// What the inputs would be called without a contract: only keywords would keep their names.
formats::Names StockNames(formats::Names real, const std::vector<formats::Names>& possible) {
  for (size_t i = 0; i < real.size(); ++i) {
    const auto has_it = [&](const formats::Names& names) { return names[i] == real[i]; };
    if (std::ranges::none_of(possible, has_it)) real[i] = Concat("input", i);
  }
  return real;
}

}  // namespace

PublicSignature::PublicSignature(const CallInterface& interface,
                                 const formats::CompiledModel& model,
                                 const std::string& incomplete_reason, Device device)
    : possible_names_(PossibleNames(interface, model)),
      input_names_(formats::CertainInputNames(possible_names_, interface.argument_names.size())) {
  if (model.contract) {
    model.contract->RequireInputs(input_names_.size());
    input_names_ = model.contract->InputNames();
    possible_names_ = {StockNames(input_names_, possible_names_)};
  }
  const formats::InputLeaves leaves =
      model.source ? model.source->input_leaves
                   : formats::FindInputLeaves(interface.in_spec, {interface.argument_names});
  const formats::Signature* const signature = model.signature();
  for (size_t i = 0; i < input_names_.size(); ++i) {
    AotiInputInfo& info =
        inputs_.emplace_back(AotiInputInfo{sizeof(AotiInputInfo), input_names_[i].c_str(), -1, -1});
    info.device = shim::ToDLDevice(InputDevice(signature, i, device));
    info.min_leaf = leaves.earliest.empty() ? -1 : static_cast<int32_t>(leaves.earliest[i]);
    info.max_leaf = info.min_leaf + static_cast<int32_t>(leaves.slack);
    input_pointers_.push_back(&info);
    if (signature == nullptr) continue;

    const formats::InputSpec& spec = signature->inputs()[i];
    std::vector<AotiDim>& dims = dims_.emplace_back();
    for (const formats::DimSpec& dim : spec.dims) {
      const char* expression = !dim.fixed() && dim.size ? Keep(dim.Expression()) : nullptr;
      const int64_t stride = dim.stride ? dim.stride->AsConstant().value_or(-1) : -1;
      dims.push_back(
          {dim.min, dim.max, signature->example_sizes()[i][dims.size()], expression, stride});
    }
    info.dtype = static_cast<int32_t>(spec.dtype);
    info.rank = static_cast<int32_t>(dims.size());
    info.dims = dims.data();
  }
  if (model.source) output_types_ = model.source->output_types;
  output_types_.resize(interface.num_outputs);
  for (std::string& name : formats::OutputNames(interface.out_spec, interface.num_outputs)) {
    const formats::OutputType& type = output_types_[outputs_.size()];
    outputs_.push_back({sizeof(AotiOutputInfo), Keep(std::move(name)),
                        type.dtype ? static_cast<int32_t>(*type.dtype) : -1,
                        type.sizes ? static_cast<int32_t>(type.sizes->size()) : -1,
                        type.sizes ? type.sizes->data() : nullptr, type.is_none ? 1 : 0});
    output_pointers_.push_back(&outputs_.back());
  }
  if (possible_names_.size() == 1 && possible_names_.front() == input_names_)
    possible_names_.clear();
  for (const formats::Names& names : possible_names_) {
    std::vector<const char*>& list = name_lists_.emplace_back();
    for (const std::string& name : names) list.push_back(name.c_str());
    name_list_pointers_.push_back(list.data());
  }
  signature_ = {
      sizeof(AotiSignature),      input_pointers_.size(),
      input_pointers_.data(),     output_pointers_.size(),
      output_pointers_.data(),    Keep(interface.in_spec),
      Keep(interface.out_spec),   signature != nullptr ? nullptr : Keep(incomplete_reason),
      shim::ToDLDevice(device),   name_list_pointers_.size(),
      name_list_pointers_.data(), model.contract ? Keep(model.contract->text) : nullptr};
}

const char* PublicSignature::Keep(std::string text) {
  return strings_.emplace_back(std::move(text)).c_str();
}

}  // namespace aoti::runner
