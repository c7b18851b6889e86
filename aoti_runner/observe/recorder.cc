// Writes the proxy executor's calls to a recording.

#include <mutex>
#include <optional>
#include <utility>

#include "aoti_runner/observe/tools.h"
#include "aoti_runner/observe/values.h"
#include "base/fail.h"
#include "formats/tensors/file.h"
#include "schemas/recording.h"

namespace aoti::observe {
namespace {

class Recorder final : public Observer {
 public:
  Recorder(const std::string& path, OpFilter filter)
      : Observer(std::move(filter)), path_(path), file_(std::in_place, path) {}

  ~Recorder() override {
    try {
      if (file_) Recorder::Finish();
    } catch (...) {  // NOLINT(bugprone-empty-catch): there is nobody to tell.
    }
  }

  // The call is on disk before it is made, so a crash leaves it in the partial file.
  void BeforeOp(const AotiOpEvent& op) override {
    if (op.node == nullptr) return;
    const HostValues arguments({op.arguments, op.num_arguments});
    const schemas::EncodedFrame frame =
        schemas::EncodeCall({op.run->id, op.index}, op.name, op.node,
                            {op.argument_names, op.num_arguments}, arguments.get());
    const std::scoped_lock lock(mutex_);
    if (Append(frame)) ++calls_;
  }

  void AfterOp(const AotiOpEvent& op) override {
    if (op.node == nullptr) return;
    const size_t count = op.error != nullptr ? 0 : op.num_arguments;
    const HostValues arguments({op.arguments, count});
    const HostValues results({op.results, op.num_results});
    const schemas::EncodedFrame frame =
        op.error != nullptr
            ? schemas::EncodeFailure({op.run->id, op.index}, op.error)
            : schemas::EncodeOutcome({op.run->id, op.index}, arguments.get(), results.get());
    const std::scoped_lock lock(mutex_);
    Append(frame);
  }

  void AfterRun(const AotiRunEvent& run) override {
    const std::scoped_lock lock(mutex_);
    has_succeeded_ |= run.error == nullptr;
  }

  // With nothing to show, it leaves an older recording as it is.
  std::string Finish() override {
    const std::scoped_lock lock(mutex_);
    const bool has_news = calls_ > 0 || has_succeeded_ || is_lost_;
    if (has_news && Append(schemas::EncodeEnd())) UseFile([&] { file_->Commit(); });
    file_.reset();
    return Concat(R"({"calls": )", calls_, '}');
  }

 private:
  // False once the recording is finished.
  bool Append(const schemas::EncodedFrame& frame) {
    if (is_lost_) Fail(ErrorCode::kSystem, "the recording ", path_, " was lost to a failed write");
    if (!file_) return false;
    UseFile([&] {
      file_->Append(frame.head);
      for (const std::string_view bytes : frame.tensors) file_->Append(bytes);
    });
    return true;
  }

  // Nothing can follow half a frame.
  void UseFile(const auto& write) {
    try {
      write();
    } catch (...) {
      is_lost_ = true;
      file_.reset();
      throw;
    }
  }

  const std::string path_;

  std::mutex mutex_;
  std::optional<io::DraftFile> file_;
  int64_t calls_ = 0;
  bool has_succeeded_ = false;
  bool is_lost_ = false;
};

}  // namespace

std::shared_ptr<Observer> MakeRecorder(const std::string& path, OpFilter filter) {
  return std::make_shared<Recorder>(path, std::move(filter));
}

}  // namespace aoti::observe
