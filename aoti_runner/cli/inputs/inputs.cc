#include "aoti_runner/cli/inputs/inputs.h"

#include <filesystem>
#include <optional>
#include <string>
#include <system_error>
#include <utility>

#include "aoti_runner/cli/inputs/random_inputs.h"
#include "aoti_runner/cli/inputs/slots.h"
#include "base/fail.h"
#include "formats/tensors/tensor_file.h"

namespace aoti::cli {
namespace {

struct InputFile {
  std::string name;  // Empty if none was given.
  std::string path;
  std::vector<io::NamedTensor> tensors;
  std::string problem;  // Why it could not be read.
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
  return {.name = name, .path = argument.substr(equals + 1)};
}

void Read(InputFile& file) {
  try {
    file.tensors = io::ReadTensorFile(file.path);
  } catch (const Error& error) {
    file.problem = error.what();
  }
}

// What NAME=FILE means: the file's only tensor, or the one it keeps for that input.
void AddNamed(InputFile& file, Slots& slots) {
  for (io::NamedTensor& named : file.tensors) {
    if (file.tensors.size() == 1 || slots.Find(named.name) == slots.Find(file.name)) {
      return slots.Add({file.name, std::move(named.tensor)}, file.path);
    }
  }
  slots.AddProblem(
      Concat(file.path, " holds ", file.tensors.size(), " tensors, and none is named ", file.name));
}

void AddFile(InputFile& file, Slots& slots) {
  if (!file.name.empty() && !slots.Require(file.name, file.path)) return;
  if (!file.problem.empty()) return slots.AddProblem(file.problem);
  if (!file.name.empty()) return AddNamed(file, slots);
  for (io::NamedTensor& named : file.tensors) slots.Add(std::move(named), file.path);
}

// Every name by which the user refers to an input.
std::vector<std::string> KeysOf(const std::vector<InputFile>& files, const InputOptions& options) {
  std::vector<std::string> keys;
  for (const InputFile& file : files) {
    if (!file.name.empty()) keys.push_back(file.name);
    for (const io::NamedTensor& named : file.tensors) {
      if (file.name.empty() && !named.name.empty()) keys.push_back(named.name);
    }
  }
  for (const ShapeRequest& request : options.shapes) keys.push_back(request.input);
  return keys;
}

}  // namespace

std::vector<Tensor> GatherInputs(const AotiSignature& signature, const InputOptions& options) {
  const Slots by_own_names = Slots::ForInputs(signature);
  std::vector<InputFile> files;
  for (const std::string& argument : options.files) {
    Read(files.emplace_back(SplitArgument(argument, by_own_names)));
  }
  Slots slots = Slots::ForInputs(signature, KeysOf(files, options));
  for (InputFile& file : files) AddFile(file, slots);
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
