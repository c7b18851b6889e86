#include "formats/source/input_checks.h"

#include <algorithm>
#include <utility>

#include "base/fail.h"
#include "base/source_text.h"

namespace aoti::formats {
namespace {

// Takes "<array>[N]" and gives that dimension; null if `text` starts otherwise.
DimSpec* TakeElement(std::string_view& text, std::string_view array, InputSpec& input) {
  if (!Consume(text, array)) return nullptr;
  Expect(text, "[");
  DimSpec& dim = DimAt(input, ExpectInteger(text));
  Expect(text, "]");
  return &dim;
}

// `condition` is one under which the model refuses an input.
void ReadCondition(std::string_view condition, std::string_view argument, InputSpec& input) {
  const std::string sizes = Concat(argument, "_size");
  std::string_view rest = condition;
  if (const std::optional<int64_t> value = TakeInteger(rest)) {
    Expect(rest, "!=");
    if (DimSpec* sized = TakeElement(rest, sizes, input)) {
      sized->min = sized->max = *value;
      sized->size = SizeExpr::Constant(*value);
    } else if (DimSpec* strided = TakeElement(rest, Concat(argument, "_stride"), input)) {
      strided->stride = SizeExpr::Constant(*value);
    }
    if (*value < 0) FailExpecting("a size or stride of 0 or more", condition);
  } else if (DimSpec* dim = TakeElement(rest, sizes, input)) {
    if (Consume(rest, "<")) {
      dim->min = std::max<int64_t>(ExpectInteger(rest), 0);
    } else {
      Expect(rest, ">");
      // Some versions print bounds that no int64_t holds.
      if (Trim(rest).starts_with('-')) FailExpecting("an upper bound of 0 or more", condition);
      const std::optional<int64_t> max = TakeInteger(rest);
      if (!max && !std::ranges::all_of(TakeWord(rest), IsDigit)) {
        FailExpecting("an upper bound", condition);
      }
      // PyTorch writes its own infinity as the largest number but one.
      dim->max = max.value_or(kUnbounded) >= kUnbounded - 1 ? kUnbounded : max.value_or(0);
    }
  } else if (Consume(rest, Concat(argument, "_expected_"))) {
    return;  // The dtype or the device.
  }
  if (!Consume(rest, ")")) FailExpecting("a check of a size or a stride", condition);
}

InputSpec ReadCheck(std::string_view body, std::string_view argument) {
  if (!SkipPast(body, Concat(argument, "_expected_dtype = aoti_torch_dtype_"))) {
    Fail(ErrorCode::kBadFormat, "nothing checks the dtype of ", argument);
  }
  const std::string_view dtype_name = TakeWord(body);
  const std::optional<DType> dtype = DTypeFromName(dtype_name);
  if (!dtype) Fail(ErrorCode::kBadFormat, argument, " has the unknown dtype ", dtype_name);

  InputSpec input;
  input.dtype = *dtype;
  for (std::string_view line = TakeLine(body); !line.empty(); line = TakeLine(body)) {
    if (Consume(line, "if (")) ReadCondition(line, argument, input);
    input.on_host |= line.ends_with("_expected_device_type = 0;");
  }
  return input;
}

}  // namespace

DimSpec& DimAt(InputSpec& input, int64_t index) {
  if (index < 0 || std::cmp_greater_equal(index, kMaxRank)) {
    Fail(ErrorCode::kBadFormat, "expected at most ", kMaxRank, " dimensions, found index ", index);
  }
  while (std::cmp_less_equal(input.dims.size(), index)) input.dims.emplace_back().min = 1;
  return input.dims[static_cast<size_t>(index)];
}

std::vector<InputSpec> ReadInputChecks(std::string_view text,
                                       std::span<const std::string> argument_names) {
  if (!argument_names.empty() && !Contains(text, "check_input_")) {
    Fail(ErrorCode::kBadFormat, "it records no input shapes, as is usual for PyTorch 2.6");
  }
  std::vector<InputSpec> inputs;
  for (const std::string& argument : argument_names) {
    const std::string function = Concat("check_input_", inputs.size());
    if (!SkipPast(text, Concat("void ", function, '('))) {
      Fail(ErrorCode::kBadFormat, function, " is missing");
    }
    const size_t end = Find(text, "\n}");
    if (end == std::string_view::npos) Fail(ErrorCode::kBadFormat, function, " does not end");
    inputs.push_back(ReadCheck(text.substr(0, end), argument));
    text.remove_prefix(end);
  }
  return inputs;
}

}  // namespace aoti::formats
