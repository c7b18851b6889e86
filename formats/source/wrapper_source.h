// Reads a model's interface from the C++ source that its package carries.
#pragma once

#include <aoti/dtype.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/signature/call_spec.h"
#include "formats/signature/signature.h"
#include "formats/source/buffer_specs.h"
#include "formats/source/effect.h"
#include "formats/source/output_types.h"

namespace aoti::formats {

// Numbered as PyTorch's ConstantType is.
enum class WeightKind : uint8_t { kUnknown, kParameter, kBuffer, kTensorConstant, kFolded };

struct WeightSpec {
  std::string name;            // "l_weight"
  std::string original_fqn;    // "l.weight"
  std::optional<DType> dtype;  // Empty for one that DType lacks.
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
  int64_t offset = 0;  // Into its storage, in elements.
  uint64_t bytes = 0;  // Of its storage, with any padding.
  WeightKind kind = WeightKind::kUnknown;
  bool from_folded = false;
  bool on_host = false;                  // As for an input.
  std::string layout = "strided";        // Or "_mkldnn".
  std::vector<uint8_t> opaque_metadata;  // oneDNN's descriptor, for that layout.
};

// What the model's constructor states, and the signature.
struct WrapperSource {
  std::vector<std::string> argument_names;  // One for each input: "arg6_1".
  size_t output_count = 0;
  std::string in_spec;  // Pytree JSON; see call_spec.h.
  std::string out_spec;
  std::vector<WeightSpec> weights;
  // False if the weights are in a blob, or left out of the package.
  bool weights_included = true;
  std::vector<Names> possible_input_names;  // See PossibleInputNames.
  InputLeaves input_leaves;
  // Its inputs have the names that are certain.
  Signature signature;
  std::vector<OutputType> output_types;  // Empty without a signature.
  // The tensors that proxy calls return, where the source records them.
  BufferSpecs buffers;
};

struct ParsedWrapperSource {
  std::optional<WrapperSource> source;
  std::string reason;  // Why there is none: "check_input_2 is missing".
  // Set in place of `source` if only the signature is unknown, and so empty.
  std::optional<WrapperSource> without_signature;
};

// Takes time linear in `text`. Whatever it does not recognise gives a reason;
// it neither throws for that nor guesses.
ParsedWrapperSource ParseWrapperSource(std::string_view text,
                                       EffectLookup effect_of = NoKnownEffect);

// The source from the name of the function that runs the model. Empty if there is none.
std::string_view FindRunImpl(std::string_view text);

// How many calls through the proxy executor the source makes.
size_t CountProxyCalls(std::string_view text);

}  // namespace aoti::formats
