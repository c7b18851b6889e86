#include "aoti_shim/cpu/attention/candidates.h"

#include <array>
#include <cstddef>
#include <string>

#include "aoti_shim/cpu/gemm/float_kernels.h"
#include "aoti_shim/tuning/choice.h"
#include "base/fail.h"

namespace aoti::shim::cpu {
namespace {

using enum HeadKernel;

std::string Describe(AttentionMethod method) {
  const FloatKernels& kernels = FloatKernels::Best();
  const char* const threads = method.one_thread ? ", one thread" : "";
  if (method.kernel == kDots) {
    return Concat("dot products and scaled rows, ", kMaxSkinnyRows, " queries at a time, ",
                  kernels.instruction_set, ", streams keys and values unpacked", threads);
  }
  return Concat("online softmax over ", kKeyBlock, " keys, ", kernels.tile_rows, 'x',
                kernels.panel_width, " tiles, ", kernels.instruction_set, ", packs queries",
                method.kernel == kCopiedPanels ? ", keys and values" : "", threads);
}

struct Offer : tuning::Candidate {
  AttentionMethod method;
};

template <HeadKernel kKernel, bool kOneThread>
constexpr Offer OfferOf(std::string_view name) {
  return {{name, [] { return Describe({kKernel, kOneThread}); }}, {kKernel, kOneThread}};
}

constexpr std::array kOffers = {
    OfferOf<kDots, false>("dots"),
    OfferOf<kPanels, false>("panels"),
    OfferOf<kCopiedPanels, false>("copied_panels"),
    OfferOf<kDots, true>("dots_one_thread"),
    OfferOf<kPanels, true>("panels_one_thread"),
    OfferOf<kCopiedPanels, true>("copied_panels_one_thread"),
};

constexpr Offer kPlain = {
    {"plain", [] { return std::string("plain C++ loops, a query at a time, baseline, unpacked"); }},
    {kDots}};

HeadKernel ChooseKernel(const AttentionCall& call) {
  if (call.rows <= kMaxSkinnyRows) return kDots;
  // Rows that lie far apart crowd into a few sets of the cache. Several panels repay a copy.
  const int64_t features = call.key.size(3);
  const bool scattered = call.key.stride(2) != features || call.value.stride(2) != features;
  const bool copy = call.key.dtype() != DType::kFloat32 || (scattered && call.rows >= kQueryBlock);
  return copy ? kCopiedPanels : kPanels;
}

bool Suits(AttentionMethod method, const AttentionCall& call) {
  if (method.one_thread && !call.divisible) return false;
  if (method.kernel == kDots) return call.rows <= 4 * kMaxSkinnyRows;
  return method.kernel == kCopiedPanels || call.key.dtype() == DType::kFloat32;
}

}  // namespace

void RunChosenAttention(const AttentionCall& call, FunctionRef<void(AttentionMethod)> run) {
  const HeadKernel preferred = ChooseKernel(call);
  if (tuning::Chooser::Current() == nullptr) {
    run({preferred});
    return;
  }
  const Tensor& query = call.query;
  const Tensor& key = call.key;
  std::array<const tuning::Candidate*, kOffers.size()> candidates = {&kPlain};
  size_t size = 1;
  if (key.dtype() != DType::kFloat64) {
    for (const Offer& offer : kOffers) {
      if (offer.method.kernel == preferred && !offer.method.one_thread) {
        candidates[0] = &offer;
      } else if (Suits(offer.method, call)) {
        candidates[size++] = &offer;
      }
    }
  }
  const auto site_key = std::to_array<int64_t>(
      {static_cast<int64_t>(key.dtype()), query.size(0), query.size(1), query.size(2),
       query.size(3), key.size(1), key.size(2), query.stride(2), key.stride(2),
       call.value.stride(2), call.masked, call.causal});
  const auto label = [&] {
    return Concat(key.dtype(), query.sizes(), " over ", key.sizes(), call.masked ? ", masked" : "",
                  call.causal ? ", causal" : "");
  };
  tuning::RunChosen({"attention", site_key, label, {candidates.data(), size}}, [&](size_t index) {
    run(static_cast<const Offer*>(candidates[index])->method);
  });
}

}  // namespace aoti::shim::cpu
