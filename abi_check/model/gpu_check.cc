#include "abi_check/model/gpu_check.h"

#include <elf.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "aoti_shim/cuda/client.h"
#include "base/fail.h"

namespace aoti::check {
namespace {

using formats::CompiledModel;

// The compute capability that a model's kernels were compiled for, as 86 for 8.6.
struct Need {
  // From 9.0 on, Triton uses instructions that no later GPU has. Before, machine code runs on any
  // later GPU of its generation.
  bool IsMetBy(int32_t device) const {
    if (device < capability) return false;
    if (!is_machine_code) return true;
    return capability >= 90 ? device == capability : device / 10 == capability / 10;
  }

  int32_t capability = 0;
  bool is_machine_code = false;  // Otherwise it may hold PTX too, for the driver to compile.
};

std::string VersionText(int32_t capability) {
  return Concat(capability / 10, '.', capability % 10);
}

// A cubin is an ELF file. Its flags hold the capability, in a place that moved with CUDA 13.
std::optional<int32_t> CapabilityOfCubin(const formats::Member& file) {
  Elf64_Ehdr header{};
  if (file.size() < sizeof(header)) return std::nullopt;
  file.Read(0, std::as_writable_bytes(std::span(&header, 1)));
  if (header.e_machine != EM_CUDA) return std::nullopt;
  return (header.e_ident[EI_ABIVERSION] >= 8 ? header.e_flags >> 8 : header.e_flags) & 0xff;
}

// Empty if the model has no kernels of its own, or does not say.
std::optional<Need> NeedOf(const CompiledModel& model) {
  if (!model.elf.Imports("cuModuleGetFunction")) return std::nullopt;
  const std::vector<formats::Member>& binaries = model.files.kernel_binaries;
  const std::optional<std::vector<std::string>>& named = model.facts.kernel_binaries;
  const std::string& text = model.files.metadata.compute_capability;
  // A folder may hold other models' too, so one that the source does not name is the last resort.
  const auto own = std::ranges::find_if(binaries, [&](const formats::Member& file) {
    if (!named) return text.empty();
    return !named->empty() && file.file_name() == named->front();
  });
  const std::optional<int32_t> of_cubin =
      own != binaries.end() ? CapabilityOfCubin(*own) : std::nullopt;
  if (of_cubin) return Need{*of_cubin, true};
  Need need;
  std::from_chars(text.data(), text.data() + text.size(), need.capability);
  return need.capability > 0 ? std::optional(need) : std::nullopt;
}

void CheckKernelBinaries(const CompiledModel& model, std::vector<Finding>& findings) {
  Names missing;
  if (const auto& named = model.facts.kernel_binaries) missing.insert(named->begin(), named->end());
  for (const formats::Member& file : model.files.kernel_binaries) missing.erase(file.file_name());
  const bool has_none = model.files.kernel_binaries.empty() && model.elf.Imports("cuModuleLoad");
  if (missing.empty() && !has_none) return;
  findings.push_back({"kernel_binary",
                      has_none ? "its kernel binaries are missing"
                               : Concat("these kernel binaries are missing: ", Join(missing)),
                      "keep the .cubin files that PyTorch wrote beside the library"});
}

}  // namespace

void CheckGpu(const CompiledModel& model, const Target& target, int32_t index,
              std::vector<Finding>& findings) {
  CheckKernelBinaries(model, findings);
  Gpus gpus = target.FindGpus();
  if (gpus.capabilities.empty()) {
    findings.push_back({"device", Concat("it was compiled for cuda, and ", gpus.why_none),
                        std::move(gpus.remedy)});
    return;
  }
  std::span<const int32_t> candidates = gpus.capabilities;
  if (index >= std::ssize(candidates)) {
    findings.push_back(
        {"device",
         Concat("there is no device cuda:", index, "; the last is cuda:", candidates.size() - 1),
         "name another device, or none"});
    return;
  }
  if (index >= 0) candidates = candidates.subspan(index, 1);
  const std::optional<Need> need = NeedOf(model);
  if (!need || std::ranges::any_of(candidates, [&](int32_t each) { return need->IsMetBy(each); })) {
    return;
  }
  std::vector<std::string> found;
  for (const int32_t& capability : candidates) {
    found.push_back(
        Concat("cuda:", &capability - gpus.capabilities.data(), " has ", VersionText(capability)));
  }
  findings.push_back({"compute_capability",
                      Concat("its kernels were compiled for compute capability ",
                             VersionText(need->capability), ", and ", Join(found)),
                      "compile it on a GPU of the kind that is to run it"});
}

bool IsCudaDriver(std::string_view library) { return library == "libcuda.so.1"; }

bool IsCudaFunction(std::string_view name) {
  return shim::cuda::IsRuntimeFunction(name) ||
         (name.size() > 2 && name.starts_with("cu") && std::isupper(name[2]) != 0);
}

}  // namespace aoti::check
