// What the tests of observing share.
#pragma once

#include <aoti/observe.h>

#include <initializer_list>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "tests/custom_ops/matrix_ops.h"
#include "tests/custom_ops/support.h"
#include "tests/support/errors.h"

namespace aoti::testing {

// A name that would drive a terminal, and end a line, a string or a label.
inline constexpr const char* kHostileName = "a\x1b[2J\"}\n\\b\xff";
inline constexpr const char* kHostileNameMadePlain = R"(a\x1b[2J"}\x0a\b\xff)";

inline ObserveOptions Adding(std::initializer_list<const Observer*> observers) {
  ObserveOptions options;
  for (const Observer* observer : observers) options.observers.push_back(observer->get());
  return options;
}

inline std::vector<Tensor> RunWith(const Model& model, const std::vector<Tensor>& inputs,
                                   const ObserveOptions& options) {
  return model.Run(inputs, {.observe = &options});
}

inline std::vector<Tensor> RunWith(const Model& model, const std::vector<Tensor>& inputs,
                                   const Observer& observer) {
  return RunWith(model, inputs, Adding({&observer}));
}

// op_scale, which calls matrix::scale with the factor 2 and then 3. Each call first calls `hook`.
template <typename Hook>
Model LoadScale(Hook hook, LoadOptions options = {}) {
  const Ops ops = ScaleAs([hook](Context& context, TensorView x, double factor) {
    hook(factor);
    return Scale(context, x, factor);
  });
  options.ops = ops.get();
  return Model(FixturePath("op_scale"), options);
}

inline void FailSecondCall(double factor) {
  if (factor == 3) throw std::runtime_error("no threes");
}

inline std::vector<std::string> Lines(const std::string& text) {
  std::istringstream stream(text);
  std::vector<std::string> lines;
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

}  // namespace aoti::testing
