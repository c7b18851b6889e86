// Finds what a model's generated CPU kernels assume about their OpenMP teams.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace aoti::formats {

// The teams that a kernel's parallel regions are right on. By default, any.
struct TeamRule {
  // It indexes an array of this many entries by thread id. 0 is no limit.
  unsigned at_most = 0;
  // It gives each of this many thread ids one share of the work.
  unsigned at_least = 0;
  // A region with a num_threads clause may need exactly that team.
  bool keeps_named_size = false;
  // It indexes an array that it sizes for the requested number of threads.
  bool at_most_requested = false;

  bool operator==(const TeamRule&) const = default;

  // Makes this rule as strict as `other` too.
  void Tighten(const TeamRule& other);
};

// A function that a model library exports.
struct ExportedFunction {
  std::string_view name;
  uint64_t address = 0;
  uint64_t size = 0;
};

// The rule for each address in a model library.
class TeamRules {
 public:
  TeamRules() = default;

  // `source` is ModelFiles::kernel_source, or else ModelFiles::source. Where it is empty, the
  // kernels are judged by their names. What is not recognised gets a rule that is safe anyway.
  TeamRules(std::string_view source, const std::vector<ExportedFunction>& functions);

  const TeamRule& At(uint64_t address) const;

  // As strict as every kernel's rule. It applies to code that is in no known kernel.
  const TeamRule& strictest() const { return strictest_; }

 private:
  struct Kernel {
    uint64_t begin;
    uint64_t end;
    TeamRule rule;
  };

  void ReadSource(std::string_view source, const std::vector<ExportedFunction>& functions);
  void ReadNames(const std::vector<ExportedFunction>& functions);

  std::vector<Kernel> kernels_;  // Sorted. Only those with a laxer rule than the strictest.
  TeamRule strictest_;
};

}  // namespace aoti::formats
