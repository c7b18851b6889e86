// Which sizes a model is safe to run on, beyond those that its signature rules out.
//
// PyTorch compiles a model under conditions on its sizes, and leaves them out of the package. So
// the source is followed once, at load, for what each kernel reads and writes. That gives claims,
// which are checked for each new combination of sizes before any of the model's code runs.
#pragma once

#include <aoti/dtype.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "formats/bounds/claims.h"
#include "formats/signature/contract.h"
#include "formats/source/wrapper_source.h"

namespace aoti::formats::bounds {

struct SizeRules {
  // For a call that `signature` admits with these `symbols`.
  std::optional<Claims::Breach> FindBreach(const Signature& signature,
                                           std::span<const int64_t> symbols,
                                           const CallSizes& call) const;

  Claims before_run;
  Claims outputs_have_elements;
  Claims during_run;  // They await numbers that the run finds.
  // Whether some of the code that depends on the sizes could not be followed.
  bool is_partial = false;

  // Without a signature: the dtypes that the kernels take, and whether the claims notice any input
  // with the wrong number of elements.
  std::vector<std::optional<DType>> dtypes;
  bool checks_untyped_inputs = false;
};

struct ModelSource {
  std::string_view wrapper;
  std::string_view kernels;
};

// Also completes the signature in `source` with the least sizes, the strides and an example that
// the rules allow. `contract` is null for a stock package.
SizeRules ReadSizeRules(const ModelSource& text, const Contract* contract, WrapperSource& source);

// `source` is null if the text is not to be followed. A contract then still gives its conditions.
SizeRules ReadSizeRulesWithoutSignature(const ModelSource& text, const Contract* contract,
                                        const WrapperSource* source);

}  // namespace aoti::formats::bounds
