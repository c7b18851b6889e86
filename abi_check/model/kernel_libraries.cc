#include "abi_check/model/kernel_libraries.h"

#include <algorithm>
#include <array>
#include <string>

#include "aoti_shim/numerics/client.h"

namespace aoti::check {
namespace {

constexpr auto kNumericsCallers = std::to_array<std::string_view>({
    "aoti_torch__fft_c2c",
    "aoti_torch_cpu__fft_c2c",
    "aoti_torch_cpu__fft_r2c",
    "aoti_torch_cpu_cholesky_inverse",
    "aoti_torch_cpu_cholesky_solve",
    "aoti_torch_cpu_geqrf",
    "aoti_torch_cpu_lu_unpack",
    "aoti_torch_cpu_ormqr",
    "aoti_torch_cpu_triangular_solve",
    "aten::_fft_c2r",
    "aten::_linalg_det",
    "aten::_linalg_eigh",
    "aten::_linalg_eigvals",
    "aten::_linalg_slogdet",
    "aten::_linalg_solve_ex",
    "aten::_linalg_svd",
    "aten::linalg_cholesky_ex",
    "aten::linalg_eig",
    "aten::linalg_householder_product",
    "aten::linalg_inv_ex",
    "aten::linalg_lu",
    "aten::linalg_lu_factor_ex",
    "aten::linalg_lu_solve",
    "aten::linalg_matrix_exp",
    "aten::linalg_pinv.atol_rtol_tensor",
    "aten::linalg_qr",
    "aten::linalg_solve_triangular",
});

constexpr auto kKernelLibraries = std::to_array<KernelLibrary>({
    {.file = "libaoti_numerics.so",
     .callers = kNumericsCallers,
     .load = [] { shim::numerics::LoadLibrary(); }},
    // No model needs it: the core has a stand-in for each convolution that it is faster at.
    {.file = "libaoti_onednn.so"},
    {.file = "libsleef.so.3", .symbol_prefix = "Sleef_"},
});

// A model may reach the same kernel by either name.
std::string CFunctionOf(std::string_view op) {
  constexpr std::string_view kNamespace = "aten::";
  if (!op.starts_with(kNamespace)) return "";
  std::string function = "aoti_torch_cpu_" + std::string(op.substr(kNamespace.size()));
  std::ranges::replace(function, '.', '_');
  return function;
}

}  // namespace

bool KernelLibrary::IsNeededBy(const formats::CompiledModel& model) const {
  for (const schemas::fb::Node* node : *model.op_calls().nodes()) {
    const std::string_view op = flatbuffers::GetStringView(node->target());
    if (std::ranges::count(callers, op) + std::ranges::count(callers, CFunctionOf(op)) > 0) {
      return true;
    }
  }
  return std::ranges::any_of(model.elf.imports(), [&](const formats::ElfImport& import) {
    return DefinesImport(import.name) || std::ranges::count(callers, import.name) > 0;
  });
}

std::span<const KernelLibrary> KernelLibraries() { return kKernelLibraries; }

void LoadKernelLibraries(const formats::CompiledModel& model) {
  for (const KernelLibrary& library : kKernelLibraries) {
    if (library.load != nullptr && library.IsNeededBy(model)) library.load();
  }
}

}  // namespace aoti::check
