#include "aoti_shim/tuning/choice_table.h"

namespace aoti::shim::tuning {

void ChoiceTable::Dispatch(const Site& site, FunctionRef<void(size_t)> run) {
  const auto found = names_.find(SiteIdView(site));
  run(found != names_.end() ? IndexOrDefault(site, found->second) : 0);
}

}  // namespace aoti::shim::tuning
