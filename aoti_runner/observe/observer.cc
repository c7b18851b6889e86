#include "aoti_runner/observe/observer.h"

#include <fnmatch.h>

#include <algorithm>

#include "base/fail.h"

namespace aoti::observe {

OpFilter::OpFilter(std::string_view patterns) {
  constexpr std::string_view kSeparators = ", ";
  while (!patterns.empty()) {
    const std::string_view pattern = patterns.substr(0, patterns.find_first_of(kSeparators));
    patterns.remove_prefix(std::min(pattern.size() + 1, patterns.size()));
    if (pattern.empty()) continue;
    const bool excludes = pattern.starts_with('-');
    (excludes ? excluded_ : included_)
        .push_back(Concat('*', pattern.substr(excludes ? 1 : 0), '*'));
  }
}

bool OpFilter::Admits(const char* name) const {
  const auto matches = [name](const std::string& pattern) {
    return fnmatch(pattern.c_str(), name, 0) == 0;
  };
  return (included_.empty() || std::ranges::any_of(included_, matches)) &&
         std::ranges::none_of(excluded_, matches);
}

AotiTiming ToC(const timing::Times& times) {
  using enum timing::Phase;
  return {.struct_size = sizeof(AotiTiming),
          .total_ns = times.total(),
          .read_ns = times[kRead],
          .verify_ns = times[kVerify],
          .link_ns = times[kLink],
          .pack_ns = times[kPack],
          .tune_ns = times[kTune],
          .operators_ns = times[kOperators],
          .kernels_ns = times[kKernels],
          .wait_ns = times[kWait],
          .io_ns = times[kIo]};
}

}  // namespace aoti::observe
