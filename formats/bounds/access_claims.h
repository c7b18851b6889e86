// Turns a trace into the claims that keep each access where it belongs.
#pragma once

#include <optional>
#include <vector>

#include "formats/bounds/claims.h"
#include "formats/bounds/trace.h"
#include "formats/signature/signature.h"

namespace aoti::formats::bounds {

// That each access is inside its tensor, and that the code's premises hold. These are facts about
// the code, so any size that breaks one is wrong. The claims that are the same in every call are
// left out.
std::vector<Claim> ClaimSafety(Trace& trace, size_t num_inputs);

// That each pooling window fits its input. It goes by a kernel's name, so a contract is better.
std::vector<Claim> ClaimPoolingWindows(Trace& trace);

// That no divisor which depends on a tensor's values is 0.
std::vector<Claim> ClaimFoundDivisors(const Trace& trace);

// A size that PyTorch did not foresee can give wrong values from inside the tensors. These two
// claim that the code does what it does for large, round sizes.

// That an index keeps to its row, and is compared with no negative size.
std::vector<Claim> ClaimUsualPlaces(Trace& trace, const Signature& signature);

// That a view covers its tensor, as any step does an input whose size the signature cannot check.
std::vector<Claim> ClaimWholeViews(Trace& trace, const Signature& signature);

// That the step uses the last element of `tensor`. Empty if data decides which it uses.
std::optional<Claim> ClaimWhole(Trace& trace, const Step& step, TensorId tensor, size_t num_inputs);

// Whether it stems from an operator that may leave elements out, such as a slice.
bool MayDropElements(const Step& step);

// Whether it stems from one that changes where rows end, such as a view.
bool MayReshape(const Step& step);

}  // namespace aoti::formats::bounds
