#include "abi_check/manifest/manifest_diff.h"

#include <algorithm>

#include "abi_check/manifest/schema_changes.h"
#include "base/fail.h"

namespace aoti::check {
namespace {

using Changes = std::vector<Change>;

void Diff(std::string_view what, AbiVersion before, AbiVersion after, Changes& changes) {
  if (before.major == after.major && before.minor == after.minor) return;
  changes.push_back({before.major != after.major || before.minor > after.minor,
                     Concat("the ", what, " changed from ", before.major, '.', before.minor, " to ",
                            after.major, '.', after.minor)});
}

void Diff(std::string_view what, const std::string& before, const std::string& after,
          Changes& changes) {
  if (before == after) return;
  changes.push_back({true, Concat("the ", what, " changed from ", before, " to ", after)});
}

void Diff(std::string_view what, const Names& before, const Names& after, Changes& changes) {
  for (const std::string& name : before) {
    if (after.contains(name)) continue;
    changes.push_back({true, Concat("the ", what, ' ', name, " was removed")});
  }
  for (const std::string& name : after) {
    if (before.contains(name)) continue;
    changes.push_back({false, Concat("the ", what, ' ', name, " was added")});
  }
}

template <typename Map>
Names Keys(const Map& map) {
  Names keys;
  for (const auto& entry : map) keys.insert(entry.first);
  return keys;
}

Names Capabilities(const Manifest& manifest) {
  Names names;
  for (const int32_t each : manifest.cuda_capabilities)
    names.insert(Concat(each / 10, '.', each % 10));
  return names;
}

// "demo::scale on cuda", for the ops that `other` has too.
Names Kernels(const Manifest& manifest, const Manifest& other) {
  Names kernels;
  for (const auto& [name, schema] : manifest.ops) {
    if (!other.ops.contains(name)) continue;
    if (manifest.cuda_ops.contains(name)) kernels.insert(name + " on cuda");
    if (!manifest.cuda_only_ops.contains(name)) kernels.insert(name + " on cpu");
  }
  return kernels;
}

void DiffOps(const Manifest& before, const Manifest& after, Changes& changes) {
  Diff("op", Keys(before.ops), Keys(after.ops), changes);
  Diff("kernel", Kernels(before, after), Kernels(after, before), changes);
  for (const auto& [name, schema] : before.ops) {
    const auto now = after.ops.find(name);
    if (now == after.ops.end() || FullSchemaText(schema) == FullSchemaText(now->second)) continue;
    changes.push_back({!KeepsEveryCall(schema, now->second),
                       Concat("the op ", name, " changed from ", FullSchemaText(schema), " to ",
                              FullSchemaText(now->second))});
  }
}

void DiffLibraries(const Manifest& before, const Manifest& after, Changes& changes) {
  Diff("library", Keys(before.libraries), Keys(after.libraries), changes);
  for (const auto& [name, library] : before.libraries) {
    const auto now = after.libraries.find(name);
    if (now == after.libraries.end()) continue;
    Diff(Concat(name, " version"), library.versions, now->second.versions, changes);
    Diff(Concat(name, " symbol"), library.symbols, now->second.symbols, changes);
  }
}

}  // namespace

std::vector<Change> DiffManifests(const Manifest& before, const Manifest& after) {
  Changes changes;
  Diff("runtime ABI", before.runtime_abi, after.runtime_abi, changes);
  Diff("plugin ABI", before.plugin_abi, after.plugin_abi, changes);
  Diff("platform", before.platform.system, after.platform.system, changes);
  Diff("machine", before.platform.machine, after.platform.machine, changes);
  Diff("instruction set", before.platform.instruction_sets, after.platform.instruction_sets,
       changes);
  Diff("GPU of compute capability", Capabilities(before), Capabilities(after), changes);
  Diff("shim function", before.functions, after.functions, changes);
  DiffOps(before, after, changes);
  Diff("op library", before.op_libraries, after.op_libraries, changes);
  DiffLibraries(before, after, changes);
  std::ranges::stable_partition(changes, &Change::breaking);
  return changes;
}

}  // namespace aoti::check
