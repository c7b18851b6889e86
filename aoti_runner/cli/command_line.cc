#include "aoti_runner/cli/command_line.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "aoti_runner/cli/help_examples.h"
#include "aoti_runner/cli/options/option_values.h"
#include "aoti_runner/cli/reports/terminal.h"
#include "base/fail.h"
#include "formats/tensors/tensor_file.h"

namespace aoti::cli {
namespace {

template <typename Target, typename T>
CLI::Option* AddNumber(CLI::App& app, const std::string& name, Target& target, T minimum,
                       const std::string& help) {
  const auto store = [name, &target, minimum](const std::string& text) {
    target = ParseNumber(name, text, minimum);
  };
  return app.add_option_function<std::string>(name, store, help)
      ->type_name(std::is_integral_v<T> ? "N" : "X");
}

// An empty value, as from an unset shell variable, must not pass for an absent option.
std::string RefuseEmpty(const std::string& text) {
  return text.empty() ? "the value is empty" : "";
}

// "--junit *.pt2" must not replace the first model with a report.
std::string RefuseModelName(const std::string& path) {
  return path.ends_with(".pt2") || path.ends_with(".so")
             ? Concat("expected the name of a file to write, got the model or library '", path, "'")
             : std::string();
}

CLI::Option* AddText(CLI::App& app, const std::string& name, std::string& target,
                     const std::string& type, const std::string& help) {
  return app.add_option(name, target, help)->type_name(type)->check(RefuseEmpty);
}

// An option that takes one value each time it appears.
CLI::Option* AddRepeatable(CLI::App& app, const std::string& name, const std::string& type,
                           const std::string& help,
                           const std::function<void(const std::string&)>& add) {
  const auto add_each = [add](const CLI::results_t& values) {
    std::ranges::for_each(values, add);
    return true;
  };
  return app.add_option(name, CLI::callback_t(add_each), help)->type_name(type)->take_all();
}

template <typename Options>
void AddOpsOption(CLI::App& app, Options& options) {
  AddRepeatable(app, "--ops", "LIB", "A shared library of custom ops. Repeatable",
                [&options](const std::string& path) { options.op_libraries.push_back(path); })
      ->check(RefuseEmpty);
  AddText(app, "--libtorch", options.libtorch, "DIR",
          "A libtorch for the operators and op libraries that need one");
}

void AddLoadOptions(CLI::App& app, ModelOptions& options) {
  AddText(app, "--model", options.load.model_name, "NAME",
          "Which model of a package that has several");
  AddText(app, "--device", options.load.device, "DEVICE",
          "cpu, cuda or cuda:N (default: the kind that the model was compiled for)");
  AddOpsOption(app, options);
  AddText(app, "--nodes", options.load.nodes_path, "FILE",
          "The node file of a bare .so with custom ops (default: the .json beside it)");
}

void AddModelOptions(CLI::App& app, ModelOptions& options) {
  AddText(app, "MODEL", options.path, "", "A .pt2 package, an unpacked one, or a bare .so")
      ->required();
  AddLoadOptions(app, options);
}

// For the subcommands that run the model.
void AddRunningOptions(CLI::App& app, ModelOptions& model, InputOptions& inputs) {
  AddModelOptions(app, model);
  AddRepeatable(app, "-i,--input", "[NAME=]FILE",
                "A .npy file for the next input or the named one, or a .npz or .safetensors file "
                "keyed by name or by input0, input1, ... Repeatable",
                [&inputs](const std::string& file) { inputs.files.push_back(file); });
  app.add_flag("--random", inputs.random, "Make up the inputs that no file gives");
  AddRepeatable(app, "--shape", "NAME=8x10",
                "Make up that input with these sizes; implies --random",
                [&inputs](const std::string& text) {
                  inputs.shapes.push_back(ParseShape(text));
                  inputs.random = true;
                });
  AddNumber(app, "--seed", inputs.seed, uint64_t{0},
            "Seed of the made-up inputs (default: 0) and of the model's random numbers")
      ->each([&model](const std::string& text) {
        model.load.seed = ParseNumber("--seed", text, uint64_t{0});
      });
  AddNumber(app, "--threads", model.load.num_threads, int32_t{1},
            "Threads for each run (default: OMP_NUM_THREADS, or every core)");
  AddRepeatable(app, "--weights", "FILE",
                "A .safetensors or .npz file of weights, keyed as in the state_dict. Repeatable",
                [&model](const std::string& path) { model.weight_files.push_back(path); })
      ->check(RefuseEmpty);
  AddText(app, "--tuning", model.load.tuning_path, "FILE", "Kernel choices that 'aoti tune' saved");
  app.add_flag_callback(
      "--no-input-checks", [&model] { model.load.fallback_checks = false; },
      "For a model with no signature, skip its own input checks. A wrong input may then crash");
  AddText(app, "--precision", model.load.precision, "TYPE",
          "Round the large products' weights to bf16, int8 or int4 (default: exact)")
      ->check(CLI::IsMember({"exact", "bf16", "int8", "int4"}).description(""));
  app.add_flag("--cuda-graph", model.load.cuda_graph,
               "Replay a CUDA model of fixed sizes as one graph");
  app.add_flag("--cuda-tf32", model.load.cuda_tf32,
               "Let float32 products and convolutions on a GPU use TF32");
  app.add_flag("--cuda-shared-workspace", model.load.cuda_shared_workspace,
               "Give cuBLAS and cuBLASLt one workspace, and not one each");
}

void AddObserverOptions(CLI::App& app, ObserverOptions& options) {
  app.add_flag(
      "--trace", options.trace,
      "Print each operator with its arguments, strides, kernel and time, to standard error");
  AddText(app, "--trace-file", options.trace_path, "FILE", "Write that trace to this file instead")
      ->check(RefuseModelName);
  app.add_flag("--check-nan", options.check_nan,
               "Stop at the first operator that receives or produces a NaN or an infinity");
  AddText(app, "--dump", options.dump_folder, "DIR",
          "Save the tensors that each operator receives and produces");
  AddText(app, "--filter,--trace-filter", options.filter, "NAMES",
          "Only the operators with one of these in their name, such as 'mm,demo::,-bmm'");
}

void AddTimingOptions(CLI::App& app, ObserverOptions& options) {
  AddText(app, "--profile", options.profile_path, "FILE.json",
          "Write a Chrome trace, and print the time of each operator and shape")
      ->check(RefuseModelName);
  app.add_flag("--timing", options.timing, "Print the phases of the load and of the runs");
}

void AddTolerances(CLI::App& app, std::optional<double>& rtol, std::optional<double>& atol) {
  AddNumber(app, "--rtol", rtol, 0.0,
            "Error allowed, relative to the largest expected value (default: 2e-4 for float32)");
  AddNumber(app, "--atol", atol, 0.0, "Absolute error allowed on top (default: 0)");
}

void AddComparison(CLI::App& app, bool& compare_exact) {
  app.add_flag("--compare-exact", compare_exact,
               "Show the error and the speed beside the exact model")
      ->needs("--precision");
}

void AddOptions(CLI::App& app, RunCommand& command) {
  AddRunningOptions(app, command.model, command.inputs);
  AddText(app, "-o,--output", command.output_path, "FILE",
          "Save the outputs as .safetensors or .npz, keyed output0, output1, ..., or one as .npy")
      ->check([](const std::string& path) {
        return io::HasTensorFileExtension(path)
                   ? std::string()
                   : Concat("expected a name ending in .safetensors, .npz or .npy, got '", path,
                            "'");
      });
  AddNumber(app, "--repeat", command.repeat, int64_t{1},
            "Run exactly N times on one instance and keep the last outputs");
  CLI::Option* expect = AddText(app, "--expect", command.expect.path, "FILE",
                                "Compare the outputs with this file's; exit 1 if they differ");
  AddTolerances(app, command.expect.rtol, command.expect.atol);
  for (const char* tolerance : {"--rtol", "--atol"}) app.get_option(tolerance)->needs(expect);
  AddObserverOptions(app, command.observers);
  AddText(app, "--record", command.observers.record_path, "FILE",
          "Save the calls of custom ops, with their tensors, for 'aoti replay'")
      ->check(RefuseModelName);
  AddTimingOptions(app, command.observers);
  AddComparison(app, command.compare_exact);
}

void AddOptions(CLI::App& app, ReplayCommand& command) {
  AddText(app, "FILE", command.path, "", "What 'aoti run --record' saved")->required();
  AddOpsOption(app, command);
  AddTolerances(app, command.replay.rtol, command.replay.atol);
  AddNumber(app, "--threads", command.replay.num_threads, int32_t{1},
            "Threads for each call (default: OMP_NUM_THREADS, or every core)");
  app.add_flag("--partial", command.replay.partial,
               "Accept a recording that ends early, such as the .partial file that a crash leaves");
  AddObserverOptions(app, command.observers);
  app.add_flag("--json", command.json, "Print JSON");
}

void AddOptions(CLI::App& app, InspectCommand& command) {
  AddModelOptions(app, command.model);
  app.add_flag("--weights", command.all_weights, "List every weight, not just the first ten");
  app.add_flag("--json", command.json, "Print JSON");
}

void AddOptions(CLI::App& app, BenchCommand& command) {
  AddRunningOptions(app, command.model, command.inputs);
  AddNumber(app, "--callers", command.callers, int32_t{1},
            "Threads that call the model at once, each making every run (default: 1)");
  AddNumber(app, "--iterations", command.iterations, int64_t{1},
            "Timed runs (default: a second's worth, and at least 5)");
  AddNumber(app, "--warmup", command.warmup, int64_t{0},
            "Untimed runs after the first (default: 0.2 seconds' worth)");
  AddTimingOptions(app, command.observers);
  AddComparison(app, command.compare_exact);
  app.add_flag("--json", command.json, "Print JSON, and no table")->excludes("--timing");
}

void AddOptions(CLI::App& app, StubCommand& command) {
  AddModelOptions(app, command.model);
  CLI::Option* output = AddText(app, "-o,--output", command.output_path, "FILE",
                                "Write to this new file instead of standard output");
  app.add_flag("--force", command.force, "Replace the file if it exists")->needs(output);
}

void AddOptions(CLI::App& app, TuneCommand& command) {
  AddRunningOptions(app, command.model, command.inputs);
  AddText(app, "-o,--output", command.tune.output_path, "FILE",
          "Save the winners here, with the other choices of --tuning (default: the model's name "
          "with .tuning)")
      ->check(RefuseModelName);
  AddNumber(app, "--seconds", command.tune.seconds, 0.001,
            "Time to spend (default: 5). A large model takes longer");
  app.add_flag("--json", command.json, "Print JSON");
}

void AddOptions(CLI::App& app, CheckCommand& command) {
  app.add_option("MODEL", command.paths, ".pt2 packages, unpacked ones, or bare .so files")
      ->type_name("")
      ->check(RefuseEmpty)
      ->required();
  AddLoadOptions(app, command.model);
  AddText(app, "--against", command.manifest_path, "MANIFEST",
          "Answer for the target that 'aoti abi dump' described, not for this machine");
  app.add_flag("--json", command.json, "Print JSON");
  AddText(app, "--junit", command.junit_path, "FILE", "Also write a JUnit XML report")
      ->check(RefuseModelName);
}

void AddOptions(CLI::App& app, AbiDumpCommand& command) {
  AddOpsOption(app, command);
  AddText(app, "-o,--output", command.output_path, "FILE",
          "Write to this file instead of standard output")
      ->check(RefuseModelName);
}

void AddOptions(CLI::App& app, AbiDiffCommand& command) {
  AddText(app, "OLD", command.old_path, "", "The manifest of the present target")->required();
  AddText(app, "NEW", command.new_path, "", "The manifest of its replacement")->required();
  app.add_flag("--json", command.json, "Print JSON");
}

// If the arguments name this subcommand, parsing leaves it in `chosen`.
template <typename Subcommand>
void AddSubcommand(CLI::App& app, const char* name, const char* summary, const char* examples,
                   Command& chosen) {
  const auto command = std::make_shared<Subcommand>();
  CLI::App* subcommand = app.add_subcommand(name, summary);
  subcommand->footer(examples)->callback([command, &chosen] { chosen = *command; });
  AddOptions(*subcommand, *command);
}

void PrintUsageError(const CLI::App& app, const CLI::ParseError& error) {
  const CLI::App* chosen = &app;
  std::string words = app.get_name();
  while (!chosen->get_subcommands().empty()) {
    chosen = chosen->get_subcommands().front();
    words += " " + chosen->get_name();
  }
  const std::vector<std::string> unknown = app.remaining(/*recurse=*/true);
  std::string message = error.what();
  if (!unknown.empty()) {
    const bool is_subcommand =
        chosen->get_require_subcommand_min() > 0 && !unknown.front().starts_with('-');
    message = Concat(is_subcommand ? "unknown subcommand '" : "unexpected argument '",
                     unknown.front(), "'");
  }
  PrintError(Concat(message, "\nSee '", words, " --help'."));
}

}  // namespace

Command ParseCommandLine(int argc, const char* const* argv) {
  Command chosen = Answered{ExitCode::kUsage};
  CLI::App app("Runs PyTorch AOTInductor models without PyTorch.", "aoti");
  app.get_formatter()->enable_footer_formatting(false);
  app.footer(kExamples)->require_subcommand(1);
  app.set_version_flag("--version",
                       Concat("aoti ", aoti_version_major(), '.', aoti_version_minor()));
  AddSubcommand<RunCommand>(app, "run", "Run a model and summarize its outputs", kRunExamples,
                            chosen);
  AddSubcommand<InspectCommand>(app, "inspect", "Show a model's signature, weights and operators",
                                kInspectExamples, chosen);
  AddSubcommand<BenchCommand>(app, "bench", "Measure a model's load time, latency and memory",
                              kBenchExamples, chosen);
  AddSubcommand<TuneCommand>(app, "tune",
                             "Time the kernels that a model can use, and save the best",
                             kTuneExamples, chosen);
  AddSubcommand<ReplayCommand>(app, "replay", "Run recorded calls of custom ops, and compare",
                               kReplayExamples, chosen);
  AddSubcommand<CheckCommand>(app, "check", "Tell whether models will load, and if not, why",
                              kCheckExamples, chosen);
  CLI::App* abi = app.add_subcommand("abi", "Describe and compare deployment targets");
  abi->footer(kAbiExamples)->require_subcommand(1);
  AddSubcommand<AbiDumpCommand>(*abi, "dump",
                                "Write a manifest of what this runtime and host offer",
                                kAbiDumpExamples, chosen);
  AddSubcommand<AbiDiffCommand>(*abi, "diff", "Call each change of manifest compatible or breaking",
                                kAbiDiffExamples, chosen);
  CLI::App* ops = app.add_subcommand("ops", "Work with a model's custom ops");
  ops->footer(kStubExamples)->require_subcommand(1);
  AddSubcommand<StubCommand>(*ops, "stub", "Write a C++ plugin skeleton for the ops a model lacks",
                             kStubExamples, chosen);
  try {
    app.parse(argc, argv);
    return chosen;
  } catch (const CLI::CallForVersion& version) {
    Print(version.what());
  } catch (const CLI::CallForHelp&) {
    Print(app.help());
  } catch (const CLI::ParseError& error) {
    PrintUsageError(app, error);
    return Answered{ExitCode::kUsage};
  }
  return Answered{ExitCode::kSuccess};
}

}  // namespace aoti::cli
