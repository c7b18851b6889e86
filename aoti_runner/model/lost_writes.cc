#include "aoti_runner/model/lost_writes.h"

#include "base/fail.h"
#include "formats/signature/call_spec.h"

namespace aoti::runner {

LostWrites::LostWrites(const AotiSignature& signature)
    : count_(formats::CountNewParameters(signature.output_spec, signature.num_outputs)) {}

void LostWrites::RunOnce(const std::shared_ptr<const Weights>& weights, FunctionRef<void()> run) {
  std::unique_lock lock(mutex_);
  if (spent_.lock() == weights) {
    Fail(
        ErrorCode::kUnsupported, "the model changes ", count_,
        " of its parameters, and PyTorch compiled it to return their new values as its first "
        "outputs and not to keep them. So another run would be wrong. Make them buffers and export "
        "it again, or update the weights with those outputs after each run");
  }
  spent_ = weights;
  lock.unlock();
  try {
    run();
  } catch (...) {
    lock.lock();
    if (spent_.lock() == weights) spent_.reset();
    throw;
  }
}

}  // namespace aoti::runner
