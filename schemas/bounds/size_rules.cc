#include "schemas/bounds/size_rules.h"

#include <algorithm>
#include <array>
#include <utility>

#include "schemas/bounds/access_claims.h"
#include "schemas/bounds/input_layouts.h"
#include "schemas/bounds/least_sizes.h"
#include "schemas/bounds/run_trace.h"
#include "schemas/bounds/untyped_inputs.h"
#include "schemas/fail.h"
#include "schemas/source_text.h"

namespace aoti::schemas::bounds {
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

void ChooseExample(const Claims& claims, const Contract* contract, Signature& signature) {
  for (const int64_t size : kExampleSizes) {
    Signature::Sample sample = signature.SampleAt(signature.ExampleSymbols(size));
    if (!claims.FindBreach({.inputs = sample.Shapes(), .strides = sample.strides})) {
      return signature.set_example_sizes(std::move(sample.sizes));
    }
  }
  if (contract != nullptr) signature.set_example_sizes(contract->ExampleSizes());
}

}  // namespace

SizeRules ReadSizeRules(const ModelSource& text, const Contract* contract, WrapperSource& source) {
  Signature& signature = source.signature;
  const std::string_view run_impl = FindRunImpl(text.wrapper);
  if (!HasVaryingSizes(signature, run_impl)) return {};

  SizeRules rules;
  std::vector<InputSpec> inputs = signature.inputs();
  Trace trace = TraceInputs(inputs.size(), &signature);
  std::vector<Claim> claims =
      contract != nullptr ? ClaimGuards(*contract, trace) : std::vector<Claim>();
  try {
    TraceRun({run_impl, text.kernels}, source, /*only_dynamic=*/true, trace);
    rules.is_partial = HasUnreadKernel(trace);
    rules.during_run = Claims(trace, ClaimFoundDivisors(trace));
    Append(claims, ClaimSafety(trace, inputs.size()));
    if (contract == nullptr) {
      Append(claims, DeriveLayouts(trace, signature, inputs));
      signature = Signature(inputs);
      Append(claims, ClaimWholeViews(trace, signature));
    }
    Append(claims, ClaimUsualPlaces(trace, signature));
    if (contract == nullptr) {
      // PyTorch's templates and its GPU kernels are right for one row, but may not be for none.
      LowerMinimums(trace, signature, rules.is_partial ? 1 : 0, inputs);
      signature = Signature(std::move(inputs));
    }
  } catch (const Unreadable&) {
    rules.is_partial = true;  // The minimums stay as PyTorch recorded them.
  }
  rules.before_run = Claims(trace, std::move(claims));
  ChooseExample(rules.before_run, contract, signature);
  return rules;
}

SizeRules ReadSizeRulesWithoutSignature(const ModelSource& text, const WrapperSource& source) {
  const size_t count = source.argument_names.size();
  try {
    Trace trace = TraceInputs(count, nullptr);
    TraceRun({FindRunImpl(text.wrapper), text.kernels}, source, /*only_dynamic=*/false, trace);
    UntypedInputs inputs = ReadUntypedInputs(trace, count);
    Append(inputs.claims, ClaimSafety(trace, count));
    return {.before_run = Claims(trace, std::move(inputs.claims)),
            .during_run = Claims(trace, ClaimFoundDivisors(trace)),
            .is_partial = HasUnreadKernel(trace),
            .dtypes = std::move(inputs.dtypes),
            .checks_untyped_inputs = !inputs.unchecked};
  } catch (const Unreadable&) {
    return {.is_partial = true};
  }
}

}  // namespace aoti::schemas::bounds
