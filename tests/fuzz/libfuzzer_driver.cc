// Runs one target under libFuzzer. It keeps its files in a folder of that name, beside the program.
//
//   fuzzer                              lists the targets
//   fuzzer TARGET [-OPTION=VALUE ...]   fuzzes one, with these options for libFuzzer
//   fuzzer TARGET FILE ...              runs one on these inputs alone
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <iostream>

#include "base/fail.h"
#include "formats/tensors/file.h"
#include "tests/fuzz/target.h"

namespace aoti::fuzz {
namespace {

namespace fs = std::filesystem;

const Target* chosen = nullptr;

std::string DictionaryFile(const Strings& words) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (const std::string& word : words) {
    text += '"';
    for (const uint8_t byte : word) text += Concat("\\x", kDigits[byte / 16], kDigits[byte % 16]);
    text += "\"\n";
  }
  return text;
}

// Writes the seeds and the dictionary, and gives the arguments that have libFuzzer use them.
Strings Prepare(const Target& target, const fs::path& folder) {
  fs::remove_all(folder / "seeds");
  for (const char* name : {"corpus", "seeds", "findings"}) fs::create_directories(folder / name);
  const Strings seeds = target.seeds();
  size_t longest = 1024;
  for (size_t i = 0; i < seeds.size(); ++i) {
    io::ReplaceFile(folder / "seeds" / Concat(i), seeds[i]);
    longest = std::max(longest, seeds[i].size());
  }
  Strings arguments = {folder / "corpus",
                       folder / "seeds",
                       Concat("-artifact_prefix=", folder.native(), "/findings/"),
                       Concat("-max_len=", longest + longest / 4),
                       "-timeout=20",
                       "-print_funcs=0"};
  if (!target.dictionary.empty()) {
    io::ReplaceFile(folder / "dictionary", DictionaryFile(target.dictionary));
    arguments.push_back(Concat("-dict=", folder.native(), "/dictionary"));
  }
  return arguments;
}

// Chooses the target, and turns the program's arguments into libFuzzer's.
Strings Choose(Strings arguments) {
  if (arguments.size() > 1) chosen = FindTarget(arguments[1]);
  if (chosen == nullptr) {
    for (const Target& target : AllTargets()) std::cout << target.name << '\n';
    std::exit(arguments.size() > 1 ? EXIT_FAILURE : EXIT_SUCCESS);
  }
  arguments.erase(arguments.begin() + 1);
  const auto is_option = [](const std::string& argument) { return argument.starts_with('-'); };
  if (std::all_of(arguments.begin() + 1, arguments.end(), is_option)) {
    const Strings defaults =
        Prepare(*chosen, fs::canonical("/proc/self/exe").parent_path() / chosen->name);
    // Of two values for an option, the later holds.
    arguments.insert(arguments.begin() + 1, defaults.begin(), defaults.end());
  }
  return arguments;
}

}  // namespace
}  // namespace aoti::fuzz

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  static aoti::fuzz::Strings arguments = aoti::fuzz::Choose({*argv, *argv + *argc});
  static std::vector<char*> pointers;
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  *argc = static_cast<int>(arguments.size());
  *argv = pointers.data();
  return 0;
}

// An exception ends the process, which libFuzzer records as a crash.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) noexcept {
  aoti::fuzz::chosen->check({reinterpret_cast<const char*>(data), size});
  return 0;
}
