#include "aoti_runner/cli/commands/run.h"

#include <utility>
#include <vector>

#include "aoti_runner/cli/commands/beside_exact.h"
#include "aoti_runner/cli/commands/devices.h"
#include "aoti_runner/cli/commands/load.h"
#include "aoti_runner/cli/commands/observers.h"
#include "aoti_runner/cli/inputs/inputs.h"
#include "aoti_runner/cli/inputs/slots.h"
#include "aoti_runner/cli/reports/summary.h"
#include "aoti_runner/cli/reports/terminal.h"
#include "base/fail.h"
#include "formats/tensors/compare.h"
#include "formats/tensors/tensor_file.h"

namespace aoti::cli {
namespace {

std::string OutputKey(size_t index) { return Concat("output", index); }

// "output0", or "output0 (logits)".
std::string OutputLabel(const AotiSignature& signature, size_t index) {
  const std::string key = OutputKey(index);
  const char* name = signature.outputs[index]->name;
  return key == name ? key : Concat(key, " (", Printable(name), ')');
}

std::vector<Tensor> ReadExpected(const AotiSignature& signature, const std::string& path) {
  Slots slots = Slots::ForOutputs(signature);
  for (io::NamedTensor& named : io::ReadTensorFile(path)) slots.Add(std::move(named), path);
  // A file has no entry for an output that is None, and only a run tells which those are.
  return std::move(slots).Take(Concat(path, " does not match the model's outputs"),
                               Slots::Missing::kIsLeftEmpty);
}

void WriteOutputs(const std::string& path, const std::vector<Tensor>& outputs) {
  std::vector<io::NamedView> views;
  views.reserve(outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i]) views.push_back({OutputKey(i), outputs[i]});
  }
  io::WriteTensorFile(path, views);
}

ExitCode CheckOutputs(const AotiSignature& signature, const std::vector<Tensor>& outputs,
                      const std::vector<Tensor>& expected, const ExpectOptions& options) {
  std::vector<std::string> differences;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const std::string label = OutputLabel(signature, i);
    if (!outputs[i] || !expected[i]) {
      if (outputs[i]) differences.push_back(Concat(label, ": missing from the file"));
      if (expected[i]) differences.push_back(Concat(label, ": expected a tensor, got None"));
      continue;
    }
    const io::Tolerance usual = io::DefaultTolerance(expected[i].dtype());
    const io::Comparison comparison =
        io::Compare(outputs[i], expected[i],
                    {options.rtol.value_or(usual.rtol), options.atol.value_or(usual.atol)});
    if (comparison.matches) {
      Print(Concat(label, " matches: ", comparison.description));
    } else {
      differences.push_back(Concat(label, ": ", comparison.description));
    }
  }
  if (differences.empty()) return ExitCode::kSuccess;
  PrintError(Concat("the outputs differ from ", options.path, ":\n  ", Join(differences, "\n  ")));
  return ExitCode::kFailure;
}

}  // namespace

ExitCode Execute(const RunCommand& command) {
  const Model model = LoadModel(command.model);
  const AotiSignature& signature = model.signature();
  const bool saves = !command.output_path.empty();
  const bool checks = !command.expect.path.empty();

  // Whatever can be refused is refused before the model runs.
  const std::vector<Tensor> inputs =
      PlaceInputs(signature, GatherInputs(signature, command.inputs));
  if (saves) io::CheckTensorFileWritable(command.output_path, signature.num_outputs);
  std::vector<Tensor> expected;
  if (checks) expected = ReadExpected(signature, command.expect.path);
  const Observers observers(command.observers);
  const std::string comparison =
      command.compare_exact ? CompareWithExact(command.model, inputs).AsText() : "";

  std::vector<Tensor> outputs;
  const std::string profile = observers.Around([&] {
    const RunOptions options = {.observe = observers.options()};
    for (int64_t run = 1; run < command.repeat; ++run) model.Run(inputs, options);
    outputs = FetchOutputs(signature, model.Run(inputs, options));
  });

  if (saves) WriteOutputs(command.output_path, outputs);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const std::string label = OutputLabel(signature, i);
    Print(outputs[i] ? Summarize(label, outputs[i]) : Concat(label, ": None"));
  }
  if (command.compare_exact) Print(comparison);
  PrintTimes(profile, command.observers, model);
  return checks ? CheckOutputs(signature, outputs, expected, command.expect) : ExitCode::kSuccess;
}

}  // namespace aoti::cli
