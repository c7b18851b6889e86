// The functions behind STABLE_TORCH_LIBRARY and its kin.

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "aoti_shim/adapter/adapter.h"
#include "base/fail.h"
#include "proxy_executor/stable/abi_version.h"
#include "proxy_executor/stable/registration.h"

namespace aoti::proxy::stable {
namespace {

constexpr ErrorCode kInvalid = ErrorCode::kInvalidArgument;

// One STABLE_TORCH_LIBRARY block.
struct Block {
  std::string op_namespace;
  std::string dispatch_key;
};

thread_local Registrations* recording = nullptr;

// "demo::scale.out", from that or from "scale.out(Tensor x) -> ()".
std::string QualifiedName(const Block* block, std::string_view text) {
  if (block == nullptr) Fail(kInvalid, "it registers \"", text, "\" with a null library handle");
  std::string name(text.substr(0, text.find('(')));
  std::erase_if(name,
                [](char letter) { return letter == ' ' || letter == '\n' || letter == '\t'; });
  if (name.empty()) Fail(kInvalid, "it registers an op with no name: \"", text, '"');
  if (name.find("::") == std::string::npos) return Concat(block->op_namespace, "::", name);
  if (!name.starts_with(block->op_namespace + "::")) {
    Fail(kInvalid, "it registers ", name, " in a block for the namespace ", block->op_namespace);
  }
  return name;
}

Registration KernelRegistration(const Block* block, const char* name, Kernel kernel) {
  std::string qualified = QualifiedName(block, shim::Decode(name));
  if (kernel == nullptr) Fail(kInvalid, "it registers a null kernel for ", qualified);
  return {.name = std::move(qualified), .kernel = kernel, .dispatch_key = block->dispatch_key};
}

template <typename Make>
AOTITorchError Register(const Make& make) noexcept {
  return shim::Guard("registering an op", [&] {
    if (recording == nullptr) {
      Fail(ErrorCode::kUnsupported, "a library can register ops only while it is being loaded");
    }
    try {
      recording->entries.push_back(make());
    } catch (const Error& error) {
      if (std::ranges::count(recording->errors, error.what()) == 0) {
        recording->errors.emplace_back(error.what());
      }
    }
  });
}

}  // namespace

Registrations RecordRegistrations(FunctionRef<void()> load) {
  Registrations registrations;
  Registrations* outer = std::exchange(recording, &registrations);
  try {
    load();
  } catch (...) {
    recording = outer;
    throw;
  }
  recording = outer;
  return registrations;
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_library_init_impl, const char* op_namespace,
                   const char* dispatch_key, const char* /*file*/, uint32_t /*line*/, Block** out) {
  *out = nullptr;
  return shim::Guard("library_init", [&] {
    *out = new Block{Concat(shim::Decode(op_namespace)), Concat(shim::Decode(dispatch_key))};
  });
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_library_init_def, const char* op_namespace,
                   const char* file, uint32_t line, Block** out) {
  return aoti_torch_library_init_impl(op_namespace, "", file, line, out);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_library_init_fragment, const char* op_namespace,
                   const char* file, uint32_t line, Block** out) {
  return aoti_torch_library_init_impl(op_namespace, "", file, line, out);
}

// Its ops stay, as the library is never unloaded.
AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_delete_library_object, Block* block) {
  delete block;
  return shim::kSuccess;
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_library_def, Block* block, const char* schema) {
  return Register([&] {
    const std::string_view text = shim::Decode(schema);
    return Registration{.name = QualifiedName(block, text), .schema = std::string(text)};
  });
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_library_impl, Block* block, const char* name,
                   Kernel kernel) {
  return Register([&] { return KernelRegistration(block, name, kernel); });
}

AOTI_SHIM_FUNCTION(AOTITorchError, torch_library_impl, Block* block, const char* name,
                   Kernel kernel, uint64_t /*build_version*/) {
  return aoti_torch_library_impl(block, name, kernel);
}

AOTI_SHIM_FUNCTION(AOTITorchError, torch_library_impl_v2, Block* block, const char* name,
                   Kernel kernel, uint64_t /*build_version*/, uint64_t target_version) {
  return Register([&] {
    CheckTargetVersion(target_version);
    return KernelRegistration(block, name, kernel);
  });
}

// Tags and Python modules guide the compiler, which has already run.
AOTI_SHIM_FUNCTION(AOTITorchError, torch_library_def_with_tags, Block* block, const char* schema,
                   const int32_t* /*tags*/, int32_t /*num_tags*/) {
  return aoti_torch_library_def(block, schema);
}

AOTI_SHIM_FUNCTION(AOTITorchError, torch_library_set_python_module, Block* /*block*/,
                   const char* /*module*/, const char* /*context*/) {
  return shim::kSuccess;
}

// The numbers need only differ.
#define AOTI_TAG(name, number) \
  AOTI_SHIM_FUNCTION(int32_t, torch_tag_##name) { return number; }

AOTI_TAG(core, 0)
AOTI_TAG(cudagraph_unsafe, 1)
AOTI_TAG(data_dependent_output, 2)
AOTI_TAG(dynamic_output_shape, 3)
AOTI_TAG(flexible_layout, 4)
AOTI_TAG(generated, 5)
AOTI_TAG(inplace_view, 6)
AOTI_TAG(maybe_aliasing_or_mutating, 7)
AOTI_TAG(needs_contiguous_strides, 8)
AOTI_TAG(needs_exact_strides, 9)
AOTI_TAG(needs_fixed_stride_order, 10)
AOTI_TAG(nondeterministic_bitwise, 11)
AOTI_TAG(nondeterministic_seeded, 12)
AOTI_TAG(out_variant, 13)
AOTI_TAG(pointwise, 14)
AOTI_TAG(pt2_compliant_tag, 15)
AOTI_TAG(reduction, 16)
AOTI_TAG(view_copy, 17)

}  // namespace aoti::proxy::stable
