// What follows the options in each --help.
#pragma once

namespace aoti::cli {

inline constexpr const char* kExamples = R"(Examples:
  aoti inspect model.pt2
  aoti run model.pt2 -i x.npy -o out.safetensors
  aoti bench model.pt2
  aoti tune model.pt2
  aoti check model.pt2
  aoti ops stub model.pt2 -o my_ops.cc

Exit status: 0 on success, 1 on failure, 2 on wrong usage.
'aoti SUBCOMMAND --help' lists a subcommand's options.)";

inline constexpr const char* kRunExamples = R"(Examples:
  aoti run model.pt2 -i x.npy -i y.npy
  aoti run model.pt2 -i ids.npy -i mask=mask.npy -o out.npz
  aoti run model.pt2 -i inputs.safetensors --expect eager.safetensors
  aoti run model.pt2 -i x.npy --ops libmy_ops.so
  aoti run model.pt2 --random --shape input0=8x10
  aoti run model.pt2 -i x.npy --trace --filter conv
  aoti run model.pt2 -i x.npy --repeat 10 --profile profile.json)";

inline constexpr const char* kReplayExamples = R"(Examples:
  aoti run model.pt2 -i x.npy --ops libmy_ops.so --record good.calls
  aoti replay good.calls --ops libmy_new_ops.so
  aoti replay crash.calls.partial --partial --ops libmy_ops.so --trace

Exit status: 0 if no call differs, fails or lacks its op, 1 otherwise, 2 on wrong usage.)";

inline constexpr const char* kInspectExamples = R"(Examples:
  aoti inspect model.pt2
  aoti inspect models.pt2 --model encoder --json)";

inline constexpr const char* kBenchExamples = R"(Examples:
  aoti bench model.pt2
  aoti bench model.pt2 --shape input0=64x10 --threads 4
  aoti bench model.pt2 -i inputs.npz --iterations 1000 --json
  aoti bench model.pt2 -i inputs.npz --precision int8 --compare-exact)";

inline constexpr const char* kTuneExamples = R"(Examples:
  aoti tune model.pt2 --threads 2
  aoti run model.pt2 -i x.npy --threads 2 --tuning model.tuning
  aoti tune model.pt2 --shape input0=64x10 --tuning model.tuning

The last adds another shape to the file.)";

inline constexpr const char* kStubExamples = R"(Examples:
  aoti ops stub model.pt2 -o my_ops.cc
  aoti ops stub model.pt2 --ops libmy_ops.so)";

inline constexpr const char* kCheckExamples = R"(Examples:
  aoti check model.pt2
  aoti check models/*.pt2 --ops libmy_ops.so --junit report.xml
  aoti check model.pt2 --against production.json

Runs no model code; --ops does run a library's registration.
Exit status: 0 if every model will load, 1 if not, 2 on wrong usage or a bad manifest.)";

inline constexpr const char* kAbiExamples = R"(Examples:
  aoti abi dump -o production.json
  aoti abi diff production.json staging.json)";

inline constexpr const char* kAbiDumpExamples = R"(Examples:
  aoti abi dump -o production.json
  aoti abi dump --ops libmy_ops.so)";

inline constexpr const char* kAbiDiffExamples = R"(Examples:
  aoti abi diff production.json staging.json
  aoti abi diff production.json <(aoti abi dump) --json

Exit status: 0 if every change is compatible, 1 if one breaks, 2 on wrong usage or a bad manifest.)";

}  // namespace aoti::cli
