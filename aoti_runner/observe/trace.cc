// The verbose trace.

#include <aoti/counters.h>

#include <cstdlib>
#include <mutex>
#include <utility>
#include <vector>

#include "aoti_runner/observe/tools.h"
#include "aoti_runner/observe/values.h"
#include "base/fail.h"
#include "formats/tensors/file.h"
#include "formats/tensors/text.h"

namespace aoti::observe {
namespace {

// Writes whole lines from many threads, unbuffered.
//
// While only one run is going on, an operator's line is begun before it is called, so that the
// trace of a crash or a hang ends with the culprit. Other lines wait until that one is ended.
class LineWriter {
 public:
  explicit LineWriter(io::LogFile file) : file_(std::move(file)) {}

  void CountRuns(int change) {
    const std::scoped_lock lock(mutex_);
    runs_ += change;
  }

  void BeginLine(uint64_t run, std::string_view start) {
    const std::scoped_lock lock(mutex_);
    if (runs_ != 1 || begun_by_ != 0) return;
    file_.Write(start);
    begun_by_ = run;
  }

  // `start` is what BeginLine was given. An urgent line does not wait: it cuts the other off,
  // which is then written again when it is complete.
  void WriteLine(uint64_t run, std::string_view start, std::string_view rest, bool is_urgent) {
    const std::scoped_lock lock(mutex_);
    if (begun_by_ == 0) {
      file_.Write(Concat(start, rest, '\n'));
    } else if (begun_by_ == run) {
      begun_by_ = 0;
      file_.Write(Concat(rest, '\n', std::exchange(waiting_, "")));
    } else {
      waiting_ += Concat(start, rest, '\n');
      // The operator may never return, and the other runs must not fill the memory meanwhile.
      if (!is_urgent && waiting_.size() < kMostWaitingBytes) return;
      begun_by_ = 0;
      file_.Write(Concat(" ...\n", std::exchange(waiting_, "")));
    }
  }

 private:
  static constexpr size_t kMostWaitingBytes = size_t{1} << 20;

  std::mutex mutex_;
  io::LogFile file_;
  int runs_ = 0;
  uint64_t begun_by_ = 0;
  std::string waiting_;
};

// Shared by every trace that goes there. Never destroyed, as runs may outlast main.
std::shared_ptr<LineWriter> StandardError() {
  static const auto& writer = *new auto(std::make_shared<LineWriter>(io::LogFile::StandardError()));
  return writer;
}

std::string TimeText(int64_t nanoseconds) {
  return io::FormatSeconds(static_cast<double>(nanoseconds) * 1e-9);
}

// "1.2 ms (pack 900 us, operators 300 us)". A time that has one phase is not split.
std::string TimeText(const AotiTiming& timing) {
  std::vector<std::string> parts;
  for (const TimingPhase& phase : kTimingPhases) {
    const int64_t spent = timing.*phase.nanoseconds;
    if (spent > 0) parts.push_back(Concat(phase.name, ' ', TimeText(spent)));
  }
  return Concat(TimeText(timing.total_ns), parts.size() > 1 ? Concat(" (", Join(parts), ')') : "");
}

std::string CallText(const AotiOpEvent& op) {
  return io::Printable(Concat("aoti: run ", op.run->id, " op ", op.index, ": ", op.name, '(',
                              ArgumentsText(op), ')'));
}

std::string OutcomeText(const AotiOpEvent& op) {
  if (op.error != nullptr) return Concat(" FAILED: ", op.error);
  std::vector<std::string> results;
  for (const AotiValue& result : Span<AotiValue>(op.results, op.num_results)) {
    results.push_back(ValueText(result));
  }
  std::string text =
      results.size() == 1 ? " -> " + results[0] : Concat(" -> (", Join(results), ')');
  if (op.kernel != nullptr) text += Concat(" | kernel ", op.kernel, ": ", op.kernel_description);
  return Concat(text, " | ", TimeText(*op.timing));
}

class Trace final : public Observer {
 public:
  Trace(std::shared_ptr<LineWriter> lines, OpFilter filter)
      : Observer(std::move(filter), Role::kTrace), lines_(std::move(lines)) {}

  void BeforeRun(const AotiRunEvent& run) override {
    lines_->CountRuns(1);
    if (filter().is_empty()) WriteRunLine(run, Concat(" begins: ", run.model));
  }

  void BeforeOp(const AotiOpEvent& op) override { lines_->BeginLine(op.run->id, CallText(op)); }

  void AfterOp(const AotiOpEvent& op) override {
    lines_->WriteLine(op.run->id, CallText(op), io::Printable(OutcomeText(op)),
                      op.error != nullptr);
  }

  void AfterRun(const AotiRunEvent& run) override {
    lines_->CountRuns(-1);
    if (run.error != nullptr) {
      WriteRunLine(run, Concat(" FAILED: ", run.error));
    } else if (filter().is_empty()) {
      WriteRunLine(run, Concat(" ends: ", TimeText(*run.timing)));
    }
  }

 private:
  void WriteRunLine(const AotiRunEvent& run, std::string_view text) {
    lines_->WriteLine(run.id, Concat("aoti: run ", run.id), io::Printable(text),
                      run.error != nullptr);
  }

  std::shared_ptr<LineWriter> lines_;
};

std::shared_ptr<Observer> TraceTo(const std::optional<std::string>& path, io::LogFile::Mode mode,
                                  OpFilter filter) {
  return std::make_shared<Trace>(
      path ? std::make_shared<LineWriter>(io::LogFile(*path, mode)) : StandardError(),
      std::move(filter));
}

std::optional<std::string> Variable(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr && *value != '\0' ? std::optional<std::string>(value) : std::nullopt;
}

}  // namespace

std::shared_ptr<Observer> MakeTrace(const std::optional<std::string>& path, OpFilter filter) {
  return TraceTo(path, io::LogFile::Mode::kEmptyFirst, std::move(filter));
}

std::shared_ptr<Observer> DefaultTrace() {
  try {
    static const auto& trace =
        *new auto(TraceTo(Variable("AOTI_TRACE_FILE"), io::LogFile::Mode::kAppend,
                          OpFilter(Variable("AOTI_TRACE_FILTER").value_or(""))));
    return trace;
  } catch (const Error&) {
    RethrowWithContext("AOTI_TRACE_FILE");
  }
}

}  // namespace aoti::observe
