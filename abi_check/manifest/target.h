// What a runtime and its host offer to a model. The checks ask only this, so
// they give the same answers for the live host as for its manifest.
#pragma once

#include <aoti/device.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "formats/elf/elf.h"
#include "schemas/op_schema.h"

namespace aoti::check {

using Names = std::set<std::string, std::less<>>;

struct AbiVersion {
  int major = 0;
  int minor = 0;
};

struct Platform {
  std::string system;      // "linux"
  std::string machine;     // "x86_64"
  Names instruction_sets;  // Of those that IsKnownInstructionSet.
};

struct Gpus {
  std::vector<int32_t> capabilities;  // Of each CUDA device, as 86 for 8.6.
  // If there are none.
  std::string why_none;
  std::string remedy;
};

// A shared library of a target.
class Library {
 public:
  virtual ~Library() = default;

  // Whether it, or a library that it needs, satisfies `import`.
  virtual bool Defines(const formats::ElfImport& import) const = 0;

  // Its own symbol versions: "GLIBC_2.14". May be slow.
  virtual Names Versions() const = 0;

  // The libraries that it needs, directly or not, and that cannot be found.
  virtual Names MissingDependencies() const { return {}; }
};

class Target {
 public:
  virtual ~Target() = default;

  virtual const Platform& platform() const = 0;

  virtual AbiVersion runtime_abi() const = 0;

  // On the live host, this starts the driver.
  virtual Gpus FindGpus() const = 0;

  // Whether the runtime itself binds an import of this name.
  virtual bool HasFunction(std::string_view name) const = 0;

  // Null if there is no such op.
  virtual const schemas::OpSchema* FindOp(std::string_view name) const = 0;

  virtual Names OpNames() const = 0;

  // For an op that FindOp finds.
  virtual bool OpRunsOn(std::string_view name, DeviceType device) const = 0;

  // Whether an op library of the target stands in for this needed library.
  virtual bool ReplacesLibrary(std::string_view name) const = 0;

  // The library that `model` would get by this name, or null.
  virtual std::unique_ptr<Library> FindLibrary(std::string_view name,
                                               const formats::ElfFile& model) const = 0;

  // Null if this file of KernelLibraries() is not installed.
  virtual std::unique_ptr<Library> FindKernelLibrary(std::string_view name) const = 0;

  // Whether the process defines `import` for every library, whatever that needs.
  virtual bool DefinesGlobally(const formats::ElfImport& import) const = 0;
};

}  // namespace aoti::check
