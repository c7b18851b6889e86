// What concerns the instance pools of all models at once: a fork, and a lack of memory.
#pragma once

namespace aoti::runner {

class InstancePool;

// From the first call on, a fork leaves the models usable in the child, and an allocation that
// would fail first gets the idle memory of every pool.
void AddToProcess(InstancePool& pool);
void RemoveFromProcess(InstancePool& pool) noexcept;

}  // namespace aoti::runner
