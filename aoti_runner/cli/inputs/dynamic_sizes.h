// Chooses sizes for dynamic dimensions that agree with the sizes already known.
#pragma once

#include <aoti/c/model.h>

#include <cstdint>
#include <map>
#include <string>

namespace aoti::cli {

class DynamicSizes {
 public:
  // Notes that `dim` has this size. The first size noted for a symbol holds; one
  // that contradicts it, or that `dim` cannot have, is left for the runtime to refuse.
  void Learn(const AotiDim& dim, int64_t size);

  // The size that follows from what was learned, or else the dimension's example.
  int64_t Choose(const AotiDim& dim) const;

 private:
  std::map<std::string, int64_t> symbols_;
};

}  // namespace aoti::cli
