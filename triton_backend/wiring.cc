#include "triton_backend/wiring.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>

#include "base/fail.h"
#include "triton_backend/data_types.h"
#include "triton_backend/model_types.h"
#include "triton_backend/tensor_names.h"

namespace aoti::triton {
namespace {

using Json = nlohmann::json;
constexpr ErrorCode kInvalid = ErrorCode::kInvalidArgument;

Json SequenceList(const Json& config, const char* key) {
  return config.value("sequence_batching", Json::object()).value(key, Json::array());
}

// The inputs or the outputs of a model.
class Side {
 public:
  static Side Inputs(const Model& model, const Json& config) {
    std::vector<std::string> configured;
    for (const Json& each : config.at("input")) configured.push_back(each.at("name"));
    for (const Json& each : SequenceList(config, "state"))
      configured.push_back(each.at("input_name"));
    return {"input", TensorNames::OfInputs(model.signature(), configured), InputTypes(model),
            config};
  }
  static Side Outputs(const Model& model, const Json& config) {
    return {"output", TensorNames::OfOutputs(model.signature()), OutputTypes(model), config};
  }

  const TensorNames& names() const { return names_; }
  std::vector<TensorType>& types() { return types_; }

  // Calls `action`, and has its error say which entry of the configuration it is about.
  template <typename Action>
  auto About(const std::string& name, const Action& action) const {
    try {
      return action();
    } catch (const Error& error) {
      Fail(error.code(), "config.pbtxt, ", kind_, " \"", name, "\": ", error.what());
    }
  }

  size_t Find(const std::string& name) const {
    if (const std::optional<size_t> index = names_.Find(name)) return *index;
    // A name without a number or a path can mean nothing else.
    if (types_.size() == 1 && name.find("__") == std::string::npos && !name.ends_with(']'))
      return 0;
    Fail(kInvalid, "the model has no such ", kind_, ". It has ", Join(names_.own()),
         ", which also go by their numbers, as in ", kind_ == "input" ? "INPUT__0" : "OUTPUT__0");
  }

  // Adds an entry to `entries` for each tensor but `omitted` if it has none, and fills each in.
  void Complete(Json& entries, std::span<const size_t> omitted) const {
    const bool lists_none = entries.empty();
    for (size_t i = 0; lists_none && i < types_.size(); ++i) {
      if (!types_[i].is_none && std::ranges::count(omitted, i) == 0)
        entries.push_back({{"name", types_[i].name}});
    }
    for (Json& entry : entries) {
      About(entry.at("name"), [&] { Fill(entry, types_[Find(entry.at("name"))]); });
    }
  }

  Port PortFor(const std::string& name, const Json& entry) const {
    return About(name, [&] {
      if (entry.value("allow_ragged_batch", false) || entry.value("is_shape_tensor", false)) {
        Fail(ErrorCode::kUnsupported, "ragged batches and shape tensors are not supported");
      }
      const std::string type_name = entry.at("data_type");
      Port port{name, Find(name), DTypeWith(&DataType::name, std::string_view(type_name))};
      (entry.contains("reshape") ? entry["reshape"].at("shape") : entry.at("dims"))
          .get_to(port.shape);
      if (max_batch_size_ > 0) port.shape.insert(port.shape.begin(), -1);
      const TensorType& type = types_[port.index];
      if (type.is_none) Fail(kInvalid, "the model returns None there");
      if (type.dtype.value_or(*port.dtype) != port.dtype ||
          (type.sizes && !Fits(port.shape, *type.sizes))) {
        Fail(
            kInvalid, "it is ", type_name, std::span<const int64_t>(port.shape),
            max_batch_size_ > 0 ? Concat(" with a batch of up to ", max_batch_size_, " first") : "",
            ", but the model's ", type.name, " is ", Describe(type));
      }
      return port;
    });
  }

 private:
  Side(std::string_view kind, TensorNames names, std::vector<TensorType> types, const Json& config)
      : kind_(kind),
        names_(std::move(names)),
        types_(std::move(types)),
        max_batch_size_(config.at("max_batch_size")) {}

  size_t batch_rank() const { return max_batch_size_ > 0 ? 1 : 0; }

  void Fill(Json& entry, const TensorType& type) const {
    if (entry.value("data_type", "TYPE_INVALID") == "TYPE_INVALID") {
      if (!type.dtype) Fail(kInvalid, "the package does not show its type, so give its data_type");
      entry["data_type"] = DataTypeOf(*type.dtype).name;
    }
    Json& dims = entry["dims"];
    if (!dims.empty()) return;
    if (!type.sizes) Fail(kInvalid, "the package does not show its shape, so give its dims");
    for (const SizeRange& size : *type.sizes | std::views::drop(batch_rank())) {
      // To Triton, 0 is no size.
      dims.push_back(size.is_fixed() && size.min > 0 ? size.min : -1);
    }
    if (dims.empty()) dims = Json::array({1});
  }

  bool Fits(std::span<const int64_t> shape, std::span<const SizeRange> sizes) const {
    if (sizes.size() == batch_rank() && shape.size() == sizes.size() + 1 &&
        std::abs(shape.back()) == 1) {
      shape = shape.first(sizes.size());
    }
    const auto admits = [](int64_t size, const SizeRange& range) {
      return size == -1 || (size >= range.min && size <= range.max);
    };
    return std::ranges::equal(shape, sizes, admits) &&
           (max_batch_size_ == 0 || sizes[0].max >= max_batch_size_);
  }

  std::string_view kind_;
  TensorNames names_;
  std::vector<TensorType> types_;
  int64_t max_batch_size_;
};

// The inputs that Triton supplies to each step of a sequence. The model need not take a control.
std::vector<Port> SuppliedInputs(const Side& side, const Json& config) {
  std::vector<Port> ports;
  for (const Json& state : SequenceList(config, "state"))
    ports.push_back(side.PortFor(state.at("input_name"), state));
  for (const Json& control : SequenceList(config, "control_input")) {
    if (const auto index = side.names().Find(control.at("name")))
      ports.push_back({control.at("name"), *index});
  }
  return ports;
}

std::vector<Port> StateOutputs(const Side& side, const Json& config) {
  std::vector<Port> ports;
  for (const Json& state : SequenceList(config, "state")) {
    ports.push_back(side.PortFor(state.at("output_name"), state));
    ports.back().is_state = true;
  }
  return ports;
}

std::vector<size_t> IndicesOf(std::span<const Port> ports) {
  std::vector<size_t> indices;
  for (const Port& port : ports) indices.push_back(port.index);
  return indices;
}

}  // namespace

void CompleteTensors(const Model& model, Json& config) {
  const Side inputs = Side::Inputs(model, config);
  inputs.Complete(config["input"], IndicesOf(SuppliedInputs(inputs, config)));
  Side outputs = Side::Outputs(model, config);
  const auto is_whole = [](const Json& entry) {
    return entry.at("data_type") != "TYPE_INVALID" && !entry.at("dims").empty();
  };
  if (!config["output"].empty() && std::ranges::all_of(config["output"], is_whole)) return;
  const auto is_shown = [](const TensorType& type) {
    return type.is_none || (type.dtype && type.sizes);
  };
  try {
    if (!std::ranges::all_of(outputs.types(), is_shown)) LearnByRunning(model, outputs.types());
  } catch (const Error& error) {
    Fail(error.code(),
         "config.pbtxt must give the data_type and the dims of each output: the package does not "
         "show them, and a trial run failed: ",
         error.what());
  }
  outputs.Complete(config["output"], IndicesOf(StateOutputs(outputs, config)));
}

Wiring Wire(const Model& model, const Json& config) {
  for (const char* key : {"batch_input", "batch_output"}) {
    if (!config.value(key, Json::array()).empty())
      Fail(ErrorCode::kUnsupported, "config.pbtxt: ", key, " is not supported");
  }
  const Side inputs = Side::Inputs(model, config);
  const Side outputs = Side::Outputs(model, config);
  Wiring wiring{config.at("max_batch_size"), SuppliedInputs(inputs, config),
                StateOutputs(outputs, config)};
  for (const Json& entry : config.at("input"))
    wiring.inputs.push_back(inputs.PortFor(entry.at("name"), entry));
  for (const Json& entry : config.at("output"))
    wiring.outputs.push_back(outputs.PortFor(entry.at("name"), entry));

  std::ranges::stable_sort(wiring.inputs, {}, &Port::index);
  const std::vector<std::string>& own = inputs.names().own();
  if (const auto twice = std::ranges::adjacent_find(wiring.inputs, {}, &Port::index);
      twice != wiring.inputs.end()) {
    Fail(kInvalid, "config.pbtxt: the inputs \"", twice[0].name, "\" and \"", twice[1].name,
         "\" are both the model's ", own[twice->index]);
  }
  for (size_t i = 0; i < own.size(); ++i) {
    if (i == wiring.inputs.size() || wiring.inputs[i].index != i) {
      Fail(kInvalid, "config.pbtxt lacks the model's input ", own[i], ", or INPUT__", i);
    }
  }
  return wiring;
}

}  // namespace aoti::triton
