#include "formats/bounds/size_rules.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "base/fail.h"
#include "base/source_text.h"
#include "formats/bounds/access_claims.h"
#include "formats/bounds/input_layouts.h"
#include "formats/bounds/least_sizes.h"
#include "formats/bounds/run_trace.h"
#include "formats/bounds/untyped_inputs.h"

namespace aoti::formats::bounds {
namespace {

// Tried in turn for every symbol, until one suits the model.
constexpr auto kExampleSizes = std::to_array<int64_t>({2, 4, 8, 12, 16, 32, 48, 64, 128, 256, 1});

void Append(std::vector<Claim>& claims, const std::vector<Claim>& more) {
  claims.insert(claims.end(), more.begin(), more.end());
}

bool HasUnreadKernel(const Trace& trace) {
  return std::ranges::count(trace.steps, Step::Kind::kUnreadKernel, &Step::kind) > 0;
}

bool HasVaryingSizes(const Signature& signature, std::string_view run_impl) {
  return signature.num_symbols() > 0 || Contains(run_impl, "aoti_torch_item_int") ||
         Contains(run_impl, ".size(");
}

std::vector<Claim> ClaimGuards(const Contract& contract, Trace& trace) {
  std::vector<Claim> claims;
  for (const Contract::Guard& guard : contract.guards) {
    std::optional<Term> term;
    try {
      term = TraceCondition(guard.code, contract.inputs.size(), trace);
    } catch (const Unreadable&) {
      term.reset();
    }
    if (!term) Fail(ErrorCode::kBadFormat, "its contract has the unknown condition ", guard.code);
    claims.push_back({.kind = Claim::Kind::kGuard, .term = *term, .text = guard.text});
  }
  return claims;
}

// A signature would check these.
std::vector<Claim> ClaimRanges(const Contract& contract, Trace& trace) {
  std::vector<Claim> claims;
  Terms& terms = trace.terms;
  for (size_t i = 0; i < contract.inputs.size(); ++i) {
    for (size_t d = 0; const Contract::Dim& dim : contract.inputs[i].dims) {
      const Term size = trace.Give({Given::Kind::kSize, i, d});
      const Term fits = terms.And(terms.AtMost(terms.Constant(static_cast<double>(dim.min)), size),
                                  terms.AtMost(size, terms.Constant(static_cast<double>(dim.max))));
      const std::string most = dim.max == kUnbounded ? "" : Concat(" <= ", dim.max);
      claims.push_back(
          {Claim::Kind::kGuard, fits, i,
           Concat(dim.min, " <= ", contract.inputs[i].name, ".shape[", d++, ']', most)});
    }
  }
  return claims;
}

std::vector<Claim> ClaimOutputsHaveElements(Trace& trace) {
  std::vector<Claim> claims;
  for (const TensorId output : trace.outputs) {
    const std::optional<Layout>& layout = trace.tensors[output].layout;
    if (!layout) continue;
    for (const Term size : layout->sizes) {
      claims.push_back({Claim::Kind::kSize, trace.terms.Less(trace.terms.Constant(0), size)});
    }
  }
  return claims;
}

// With one of the zeros, all but one, or all of them turned to 1.
std::set<std::vector<int64_t>> WithZerosFilled(std::span<const int64_t> symbols) {
  const std::vector<int64_t> given(symbols.begin(), symbols.end());
  std::vector<int64_t> filled = given;
  std::ranges::replace(filled, 0, 1);
  std::set<std::vector<int64_t>> all = {filled};
  for (size_t s = 0; s < given.size(); ++s) {
    for (std::vector<int64_t> changed : {given, filled}) {
      if (given[s] != 0) break;
      changed[s] = 1 - changed[s];
      all.insert(std::move(changed));
    }
  }
  all.erase(given);
  return all;
}

// False if it stopped early. What the steps before that do is still so, and stays in `trace`.
bool TraceAsFarAsReadable(const ModelText& text, const WrapperSource& source, Trace& trace) {
  try {
    TraceRun(text, source, /*only_dynamic=*/true, trace);
    return true;
  } catch (const Unreadable&) {
    return false;
  }
}

// Works out from the code what a contract would have stated.
void InferLostConditions(Trace& trace, int64_t least_size, Signature& signature,
                         std::vector<Claim>& claims) {
  std::vector<InputSpec> inputs = signature.inputs();
  Append(claims, DeriveLayouts(trace, signature, inputs));
  signature = Signature(inputs);
  Append(claims, ClaimWholeViews(trace, signature));
  Append(claims, ClaimPoolingWindows(trace));
  Append(claims, ClaimUsualPlaces(trace, signature));
  LowerMinimums(trace, signature, least_size, inputs);
  signature = Signature(std::move(inputs));
}

void ChooseExample(const Claims& claims, const Contract* contract, Signature& signature) {
  const auto take = [&](std::span<const int64_t> symbols) {
    Signature::Sample sample = signature.SampleAt(symbols);
    if (claims.FindBreach({.inputs = sample.Shapes(), .strides = sample.strides})) return false;
    signature.set_example_sizes(std::move(sample.sizes));
    return true;
  };
  for (const int64_t size : kExampleSizes) {
    if (take(signature.ExampleSymbols(size))) return;
  }
  if (contract != nullptr) return signature.set_example_sizes(contract->ExampleSizes());
  // One size may have to be the greatest, as a mask's is.
  const std::vector<int64_t> larger = signature.ExampleSymbols(8);
  for (size_t s = 0; s < larger.size(); ++s) {
    std::vector<int64_t> symbols = signature.ExampleSymbols();
    symbols[s] = larger[s];
    if (take(symbols)) return;
  }
}

}  // namespace

// A loop that does not run hides whatever is wrong inside it, and an empty output would then get
// the wrong shape. So such a call must also be safe with elements.
std::optional<Claims::Breach> SizeRules::FindBreach(const Signature& signature,
                                                    std::span<const int64_t> symbols,
                                                    const CallSizes& call) const {
  if (const std::optional<Claims::Breach> breach = before_run.FindBreach(call)) return breach;
  if (!signature.StatesEverySize() || !outputs_have_elements.FindBreach(call)) return std::nullopt;
  for (const std::vector<int64_t>& nearby : WithZerosFilled(symbols)) {
    const Signature::Sample sample = signature.SampleAt(nearby);
    const auto breach =
        before_run.FindBreach({.inputs = sample.Shapes(), .strides = sample.strides});
    if (breach) return breach;
  }
  return std::nullopt;
}

SizeRules ReadSizeRules(const ModelSource& text, const Contract* contract, WrapperSource& source) {
  Signature& signature = source.signature;
  const std::string_view run_impl = FindRunImpl(text.wrapper);
  if (!HasVaryingSizes(signature, run_impl)) return {};

  SizeRules rules;
  const size_t count = signature.inputs().size();
  Trace trace = TraceInputs(count, &signature);
  std::vector<Claim> claims =
      contract != nullptr ? ClaimGuards(*contract, trace) : std::vector<Claim>();
  try {
    const bool is_whole = TraceAsFarAsReadable({run_impl, text.kernels}, source, trace);
    rules.is_partial = !is_whole || HasUnreadKernel(trace);
    Append(claims, ClaimSafety(trace, count));
    rules.during_run = Claims(trace, ClaimFoundDivisors(trace));
    rules.outputs_have_elements = Claims(trace, ClaimOutputsHaveElements(trace));
    if (is_whole && contract == nullptr) {
      // PyTorch's templates and its GPU kernels are right for one row, but may not be for none.
      InferLostConditions(trace, /*least_size=*/rules.is_partial ? 1 : 0, signature, claims);
    } else {
      Append(claims, ClaimUsualPlaces(trace, signature));
    }
  } catch (const Unreadable&) {
    rules.is_partial = true;  // The minimums stay as PyTorch recorded them.
  }
  rules.before_run = Claims(trace, std::move(claims));
  ChooseExample(rules.before_run, contract, signature);
  return rules;
}

SizeRules ReadSizeRulesWithoutSignature(const ModelSource& text, const Contract* contract,
                                        const WrapperSource* source) {
  if (contract == nullptr && source == nullptr) return {};
  const size_t count = source != nullptr ? source->argument_names.size() : contract->inputs.size();
  Trace trace = TraceInputs(count, nullptr);
  std::vector<Claim> claims;
  if (contract != nullptr) {
    contract->RequireInputs(count);
    claims = ClaimRanges(*contract, trace);
    Append(claims, ClaimGuards(*contract, trace));
  }
  SizeRules rules;
  try {
    if (source != nullptr) {
      TraceRun({FindRunImpl(text.wrapper), text.kernels}, *source, /*only_dynamic=*/false, trace);
      UntypedInputs inputs = ReadUntypedInputs(trace, count);
      Append(claims, inputs.claims);
      Append(claims, ClaimSafety(trace, count));
      rules = {.during_run = Claims(trace, ClaimFoundDivisors(trace)),
               .is_partial = HasUnreadKernel(trace),
               .dtypes = std::move(inputs.dtypes),
               .checks_untyped_inputs = !inputs.unchecked};
    }
  } catch (const Unreadable&) {
    rules.is_partial = true;
  }
  rules.before_run = Claims(trace, std::move(claims));
  return rules;
}

}  // namespace aoti::formats::bounds
