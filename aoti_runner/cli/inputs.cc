#include "aoti_runner/cli/inputs.h"

#include <filesystem>
#include <optional>
#include <string>
#include <system_error>
#include <utility>

#include "aoti_runner/cli/random_inputs.h"
#include "aoti_runner/cli/slots.h"
#include "aoti_runner/io/tensor_file.h"
#include "schemas/fail.h"

namespace aoti::cli {
namespace {

struct InputFile {
  std::string name;  // Empty if none was given.
  std::string path;
};

// An argument that is the path of a file is that file, even if it has a '='.
InputFile SplitArgument(const std::string& argument, const Slots& slots) {
  const size_t equals = argument.find('=');
  std::error_code ignored;
  if (equals == std::string::npos || std::filesystem::exists(argument, ignored)) {
    return {.path = argument};
  }
  const std::string name = argument.substr(0, equals);
  if (name.find('/') != std::string::npos && !slots.Find(name)) return {.path = argument};
  return {name, argument.substr(equals + 1)};
}

// What NAME=FILE means: the file's only tensor, or the one it keeps for that input.
Tensor ReadOne(const InputFile& file, const Slots& slots) {
  std::vector<io::NamedTensor> tensors = io::ReadTensorFile(file.path);
  for (io::NamedTensor& named : tensors) {
    if (tensors.size() == 1 || slots.Find(named.name) == slots.Find(file.name)) {
      return std::move(named.tensor);
    }
  }
  Fail(ErrorCode::kInvalidArgument, file.path, " holds ", tensors.size(),
       " tensors, and none is named ", file.name);
}

void AddFile(const InputFile& file, Slots& slots) {
  if (file.name.empty()) {
    for (io::NamedTensor& named : io::ReadTensorFile(file.path)) {
      slots.Add(std::move(named), file.path);
    }
  } else if (slots.Require(file.name, file.path)) {
    slots.Add({file.name, ReadOne(file, slots)}, file.path);
  }
}

}  // namespace

std::vector<Tensor> GatherInputs(const AotiSignature& signature, const InputOptions& options) {
  Slots slots = Slots::ForInputs(signature);
  for (const std::string& argument : options.files) {
    try {
      AddFile(SplitArgument(argument, slots), slots);
    } catch (const Error& error) {
      slots.AddProblem(error.what());
    }
  }

  ChosenShapes shapes;
  for (const ShapeRequest& request : options.shapes) {
    const std::optional<size_t> index = slots.Require(request.input, "--shape");
    if (index && !shapes.emplace(*index, request.sizes).second) {
      slots.AddProblem(Concat("--shape is given twice for ", request.input));
    }
  }

  std::vector<Tensor> inputs = std::move(slots).Take(
      options.files.empty() && !options.random
          ? "no inputs were given; pass them with -i, or make them up with --random"
          : "wrong inputs",
      options.random ? Slots::Missing::kIsLeftEmpty : Slots::Missing::kIsAProblem);
  if (options.random) FillRandomInputs(signature, shapes, options.seed, inputs);
  return inputs;
}

std::vector<Tensor> GatherOrMakeUpInputs(const AotiSignature& signature, InputOptions options) {
  if (options.files.empty()) options.random = true;
  return GatherInputs(signature, options);
}

}  // namespace aoti::cli
