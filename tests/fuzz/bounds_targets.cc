// What decides the sizes that a model may run on: its kernels' source, and its contract.
#include "formats/bounds/size_rules.h"
#include "formats/signature/contract.h"
#include "formats/source/wrapper_source.h"
#include "tests/fuzz/target.h"

namespace aoti::fuzz {
namespace {

// The parts are a run_impl, its kernels, and a contract or nothing.
bool CheckBounds(std::string_view input) {
  static const formats::WrapperSource model =
      formats::ParseWrapperSource(FixtureFiles("two_columns").source.value().ReadAll())
          .source.value();
  const std::vector<std::string_view> parts = SplitParts(input, 3);
  formats::bounds::ReadSizeRulesWithoutSignature({parts[0], parts[1]}, nullptr, &model);

  formats::WrapperSource source = model;
  std::optional<formats::Contract> contract;
  formats::bounds::SizeRules rules;
  const bool is_read = Accepts([&] {
    if (!parts[2].empty()) {
      contract = formats::Contract::Parse(std::string(parts[2]));
      source.signature = contract->Amend(source.signature);
    }
    rules = formats::bounds::ReadSizeRules({parts[0], parts[1]}, contract ? &*contract : nullptr,
                                           source);
  });
  if (!is_read) return false;
  for (const int64_t size : {0, 1, 5, 1 << 20}) {
    const formats::Signature::Sample sample =
        source.signature.SampleAt(std::vector(source.signature.num_symbols(), size));
    const auto breach = rules.before_run.FindBreach({sample.Shapes(), sample.strides});
    const auto again = rules.before_run.FindBreach({sample.Shapes(), sample.strides});
    Require(breach.has_value() == again.has_value(), "a verdict depends on the sizes alone");
  }
  return !rules.is_partial;
}

Strings BoundsSeeds() {
  const std::string dim = R"({"min":1,"max":null,"name":"n","example_size":3,"example_stride":1})";
  const std::string contract =
      R"({"version":1,"inputs":[{"name":"x","written":false,"dims":[)" + dim + "," + dim +
      R"(]}],"guards":[{"code":"sizes[0][1] % 4 == 0","text":"n % 4 == 0"}],"cpu_capability":"avx2",)"
      R"("weights":{"tied":{"a":"b"},"compiled_in":{"c":7},"unused":["d"]}})";
  Strings seeds;
  for (const char* name : {"two_columns", "two_rows", "pooled_and_restored", "size_over_count"}) {
    const formats::ModelFiles files = FixtureFiles(name);
    const std::string wrapper = files.source.value().ReadAll();
    const std::string kernels = files.kernel_source.value().ReadAll();
    const std::string_view run_impl = formats::FindRunImpl(wrapper);
    seeds.push_back(JoinParts({std::string(run_impl.substr(0, run_impl.find("// Compile cmd"))),
                               kernels.substr(0, kernels.find("// Compile cmd")),
                               seeds.empty() ? contract : ""}));
  }
  return seeds;
}

}  // namespace

Target BoundsTarget() {
  return {"bounds",
          CheckBounds,
          BoundsSeeds,
          {"ks0",
           "x0",
           "in_ptr0",
           "arg0_1",
           "0L",
           "(-1L)",
           "9223372036854775807",
           "1e308",
           " / ",
           " % ",
           "*",
           "&",
           "(",
           ")",
           "{",
           "}",
           "[&]{",
           "c10::div_floor_integer(",
           "std::pow(",
           "transpose_mxn<float,2,2>(",
           "atomic_add(",
           "AOTI_TORCH_CHECK(",
           ".sizes()",
           ".size(0)",
           "reinterpret_tensor_wrapper(",
           "assert_size_stride(",
           "for(int64_t x9=0; x9<ks0; x9++)"}};
}

}  // namespace aoti::fuzz
