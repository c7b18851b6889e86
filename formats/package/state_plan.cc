#include "formats/package/state_plan.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <numeric>
#include <set>
#include <string_view>

#include "base/fail.h"
#include "base/source_text.h"
#include "formats/signature/call_spec.h"

namespace aoti::formats {
namespace {

// Inductor writes a scalar, or a vector of up to so many elements, into its kernels.
constexpr int64_t kMaxInlined = 8;

struct Listed {
  WeightPlace place;
  const WeightSpec* spec;
  const WeightAccess* access;
};

std::vector<Listed> ListWeights(std::span<const CompiledModel> models) {
  std::vector<Listed> all;
  for (size_t m = 0; m < models.size(); ++m) {
    if (!models[m].source) continue;
    const std::vector<WeightSpec>& specs = models[m].source->weights;
    for (size_t i = 0, position = 0; i < specs.size(); ++i) {
      if (specs[i].from_folded) continue;
      all.push_back({{m, position++}, &specs[i], &models[m].weight_access[i]});
    }
  }
  return all;
}

// The compiler's own names mean nothing outside one model.
bool HasUsersName(const WeightSpec& weight) {
  return !weight.original_fqn.starts_with("_tensor_constant") &&
         !weight.original_fqn.starts_with("_frozen_param");
}

bool IsInlinable(const WeightSpec& weight) {
  return weight.shape.empty() || (weight.shape.size() == 1 && weight.shape[0] <= kMaxInlined);
}

// For each weight, the first one that is in the same memory.
std::vector<size_t> FindAliases(std::span<const CompiledModel> models,
                                std::span<const Listed> weights) {
  std::vector<size_t> leader(weights.size());
  std::iota(leader.begin(), leader.end(), size_t{0});
  const auto root = [&](size_t i) {
    while (leader[i] != i) i = leader[i] = leader[leader[i]];
    return i;
  };
  std::map<std::string, size_t> first_with;
  const auto join = [&](size_t i, const std::string& key) {
    const size_t mine = root(i);
    const size_t other = root(first_with.try_emplace(key, i).first->second);
    leader[std::max(mine, other)] = std::min(mine, other);
  };
  for (size_t i = 0; i < weights.size(); ++i) {
    const auto& [place, spec, access] = weights[i];
    if (HasUsersName(*spec)) {
      join(i, Concat(spec->dtype.value_or(DType{-1}), spec->shape, spec->original_fqn));
    }
    const std::vector<WeightFile>& files = models[place.model].weight_files;
    if (!files.empty()) join(i, '/' + files[place.position].name);
  }
  for (size_t i = 0; i < weights.size(); ++i) leader[i] = root(i);
  return leader;
}

std::string DescribeHiddenState(const CompiledModel& model) {
  if (!model.source) {
    return model.weights.constant || model.weights.bytes == 0
               ? ""
               : "it writes to some of its weights, and only the source in its .pt2 package tells "
                 "which";
  }
  for (size_t i = 0; i < model.weight_access.size(); ++i) {
    if (model.source->weights[i].from_folded && model.weight_access[i].may_be_written) {
      return "it may keep state among its folded constants; compile it without "
             "aot_inductor.use_runtime_constant_folding";
    }
  }
  return "";
}

// How many tensors its module had: they were traced as the arguments before the first input.
int64_t CountModuleTensors(const WrapperSource& source) {
  std::string_view first;
  if (!source.argument_names.empty()) first = source.argument_names.front();
  return Consume(first, "arg") ? TakeInteger(first).value_or(INT64_MAX) : INT64_MAX;
}

// What a stock model's source shows of the tensors that it does not list.
class Omissions {
 public:
  explicit Omissions(const CompiledModel& model) : source_(*model.source) {
    for (size_t i = 0; i < source_.weights.size(); ++i) {
      const WeightSpec& weight = source_.weights[i];
      is_frozen_ |= weight.original_fqn.starts_with("_frozen_param");
      keeps_small_ |= weight.from_folded || (HasUsersName(weight) && IsInlinable(weight) &&
                                             !model.weight_access[i].may_be_written);
      if (!weight.from_folded && HasUsersName(weight)) names_.insert(weight.original_fqn);
    }
  }

  bool MayHaveCompiledIn(const WeightSpec& buffer, const WrapperSource& writer) const {
    if (names_.contains(buffer.original_fqn)) return false;
    if (!is_frozen_ && (keeps_small_ || !IsInlinable(buffer))) return false;
    const int64_t tensors = CountModuleTensors(source_);
    if (std::cmp_less_equal(tensors, names_.size())) return false;  // It lists them all.
    const auto is_shared = [&](const WeightSpec& weight) {
      return names_.contains(weight.original_fqn);
    };
    const int64_t writers_tensors = CountModuleTensors(writer);
    return tensors == writers_tensors || std::max(tensors, writers_tensors) == INT64_MAX ||
           std::ranges::any_of(writer.weights, is_shared);
  }

 private:
  const WrapperSource& source_;
  std::set<std::string_view> names_;
  bool is_frozen_ = false;
  bool keeps_small_ = false;
};

// `written` has one weight for each buffer, from a model that writes to it.
void FindCompiledInState(std::span<const CompiledModel> models, std::span<const Listed> written,
                         StatePlan& plan) {
  for (size_t m = 0; m < models.size(); ++m) {
    const CompiledModel& model = models[m];
    ModelState& state = plan.models[m];
    if (!model.source) continue;
    const Omissions omissions(model);
    const std::set<std::optional<size_t>> own(state.buffers.begin(), state.buffers.end());
    for (size_t buffer = 0; buffer < written.size(); ++buffer) {
      if (own.contains(buffer)) continue;
      const auto& [place, spec, access] = written[buffer];
      const CompiledModel& writer = models[place.model];
      if (!model.contract) {
        if (omissions.MayHaveCompiledIn(*spec, *writer.source)) {
          state.maybe_compiled_in.push_back(place);
        }
      } else if (model.contract->weights.compiled_in.contains(spec->original_fqn)) {
        plan.obstacles.push_back(Concat("the value of ", spec->original_fqn, " was compiled into ",
                                        model.files.name, ", and ", writer.files.name,
                                        " changes it; export them without freezing"));
      }
    }
  }
}

void FindObstacles(std::span<const CompiledModel> models, std::span<const Listed> weights,
                   StatePlan& plan) {
  for (const auto& [place, spec, access] : weights) {
    if (access->folding_reads == 0 || !plan.models[place.model].BufferAt(place.position)) continue;
    plan.obstacles.push_back(
        Concat(models[place.model].files.name, " folds constants from ", spec->original_fqn,
               ", which is state; compile it without aot_inductor.use_runtime_constant_folding"));
  }
  const bool any_writes = std::ranges::any_of(plan.models, &ModelState::writes);
  for (size_t m = 0; m < models.size(); ++m) {
    std::string reason = plan.models[m].hidden_reason;
    if (reason.empty() && any_writes && !models[m].source) {
      reason = "it comes without its source, which tells the state that it reads";
    }
    if (const auto& source = models[m].source;
        source && models.size() > 1 &&
        CountNewParameters(source->out_spec, source->output_count) > 0) {
      reason = "it changes a parameter, which the others would not see; make that a buffer";
    }
    if (!reason.empty()) plan.obstacles.push_back(Concat(models[m].files.name, ": ", reason));
  }
}

}  // namespace

StatePlan PlanState(std::span<const CompiledModel> models) {
  StatePlan plan{std::vector<ModelState>(models.size())};
  for (size_t m = 0; m < models.size(); ++m) {
    ModelState& state = plan.models[m];
    state.hidden_reason = DescribeHiddenState(models[m]);
    state.writes = !state.hidden_reason.empty() ||
                   std::ranges::any_of(models[m].weight_access, &WeightAccess::may_be_written);
  }
  if (std::ranges::none_of(plan.models, &ModelState::writes)) return plan;

  const std::vector<Listed> weights = ListWeights(models);
  const std::vector<size_t> leader = FindAliases(models, weights);
  std::vector<std::optional<size_t>> buffer_of_leader(weights.size());
  std::vector<Listed> written;
  for (size_t i = 0; i < weights.size(); ++i) {
    if (!weights[i].access->may_be_written || buffer_of_leader[leader[i]]) continue;
    buffer_of_leader[leader[i]] = written.size();
    written.push_back(weights[i]);
  }
  for (size_t i = 0; i < weights.size(); ++i) {
    plan.models[weights[i].place.model].buffers.push_back(buffer_of_leader[leader[i]]);
  }
  if (models.size() == 1) return plan;
  FindCompiledInState(models, written, plan);
  FindObstacles(models, weights, plan);
  return plan;
}

}  // namespace aoti::formats
