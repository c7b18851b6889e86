// Sums runs by operator and shape, and writes them as a Chrome trace.

#include <aoti/counters.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <mutex>
#include <nlohmann/json.hpp>
#include <set>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include "aoti_runner/observe/tools.h"
#include "aoti_runner/observe/values.h"
#include "base/fail.h"
#include "formats/tensors/dense.h"
#include "formats/tensors/file.h"
#include "formats/tensors/text.h"

namespace aoti::observe {
namespace {

using Json = nlohmann::ordered_json;

// About 200 MB of JSON. The sums go on beyond it.
constexpr size_t kMostEvents = 1'000'000;

// What an event or a row is of. Its text is printable.
struct Subject {
  auto operator<=>(const Subject&) const = default;

  std::string name;
  std::string shapes;
  std::string kernel;
};

struct Sum {
  int64_t calls = 0;
  int64_t nanoseconds = 0;
};

Subject SubjectOf(const AotiOpEvent& op) {
  std::vector<std::string> shapes;
  for (const PlacedTensor& argument : ArgumentTensors(op)) {
    shapes.push_back(io::TypeName(argument.tensor));
  }
  return {io::Printable(op.name), Join(shapes), op.kernel != nullptr ? op.kernel : ""};
}

Subject SubjectOfPhase(std::string_view phase) {
  return {phase == "kernels" ? "(the model's own kernels)" : Concat('(', phase, ')')};
}

double Microseconds(int64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1e3; }

class Profile final : public Observer {
 public:
  explicit Profile(std::optional<std::string> path) : path_(std::move(path)) {
    if (!path_) return;
    io::CheckReplaceable(*path_);
    path_ = std::filesystem::absolute(*path_);  // The host may change its working folder.
  }

  ~Profile() override {
    try {
      if (has_unsaved_runs_) Profile::Finish();
    } catch (...) {  // NOLINT(bugprone-empty-catch): there is nobody to tell.
    }
  }

  void AfterOp(const AotiOpEvent& op) override {
    Subject subject = SubjectOf(op);
    const std::scoped_lock lock(mutex_);
    open_runs_[op.run->id].push_back({Keep(std::move(subject)), op.elapsed_ns, op.timing->total_ns,
                                      op.timing->operators_ns, op.kernels_before_ns});
  }

  // A run enters the sums whole, so that they always add up.
  void AfterRun(const AotiRunEvent& run) override {
    const std::scoped_lock lock(mutex_);
    const auto open = open_runs_.extract(run.id);
    const int thread =
        threads_.emplace(std::this_thread::get_id(), threads_.size() + 1).first->second;
    const auto add_event = [&](const Subject* subject, int64_t offset, int64_t duration) {
      if (!path_) return;
      if (events_.size() == kMostEvents) {
        ++dropped_events_;
      } else {
        events_.push_back({subject, thread, run.start_ns + offset, duration});
      }
    };
    const AotiTiming& timing = *run.timing;
    add_event(Keep({"run", io::Printable(run.model)}), 0, timing.total_ns);

    const Subject* kernels = Keep(SubjectOfPhase("kernels"));
    int64_t kernels_left = timing.kernels_ns;
    int64_t end = timing.total_ns - timing.kernels_ns;  // Of the last operator, if there is one.
    for (const Call& call : open.empty() ? Span<Call>() : Span<Call>(open.mapped())) {
      add_event(kernels, call.elapsed - call.kernels_before, call.kernels_before);
      add_event(call.subject, call.elapsed, call.total);
      Add(call.subject, call.own);
      kernels_left -= call.kernels_before;
      end = call.elapsed + call.total;
    }
    add_event(kernels, end, kernels_left);

    for (const TimingPhase& phase : kTimingPhases) {
      const int64_t spent = timing.*phase.nanoseconds;
      const bool is_kernels = phase.nanoseconds == &AotiTiming::kernels_ns;
      if (phase.nanoseconds == &AotiTiming::operators_ns || (spent == 0 && !is_kernels)) continue;
      Add(Keep(SubjectOfPhase(phase.name)), spent);
    }
    ++runs_.calls;
    runs_.nanoseconds += timing.total_ns;
    has_unsaved_runs_ = true;
  }

  std::string Finish() override {
    const std::scoped_lock lock(mutex_);
    if (path_) io::ReplaceFile(*path_, ChromeTrace());
    has_unsaved_runs_ = false;
    return Report();
  }

 private:
  // Times are in nanoseconds.
  struct Call {
    const Subject* subject;
    int64_t elapsed;
    int64_t total;
    int64_t own;  // Without packing and the like, which have their own rows.
    int64_t kernels_before;
  };
  struct Event {
    const Subject* subject;
    int thread;
    int64_t start;
    int64_t duration;
  };

  const Subject* Keep(Subject subject) { return &*subjects_.insert(std::move(subject)).first; }

  void Add(const Subject* subject, int64_t nanoseconds) {
    Sum& sum = sums_[subject];
    ++sum.calls;
    sum.nanoseconds += nanoseconds;
  }

  // One event at a time, as a whole document would take ten times the memory.
  std::string ChromeTrace() const {
    const int64_t origin = events_.empty() ? 0 : std::ranges::min(events_, {}, &Event::start).start;
    std::string text = R"({"displayTimeUnit": "ns", "traceEvents": [)";
    const char* separator = "\n";
    for (const Event& event : events_) {
      const Subject& subject = *event.subject;
      Json json;
      json["name"] = subject.name;
      json["ph"] = "X";
      json["pid"] = getpid();
      json["tid"] = event.thread;
      json["ts"] = Microseconds(event.start - origin);
      json["dur"] = Microseconds(event.duration);
      if (!subject.shapes.empty())
        json["args"][subject.name == "run" ? "model" : "shapes"] = subject.shapes;
      if (!subject.kernel.empty()) json["args"]["kernel"] = subject.kernel;
      text += Concat(std::exchange(separator, ",\n"), json.dump());
    }
    return text + "\n]}\n";
  }

  std::string Report() const {
    std::vector<std::pair<const Subject*, Sum>> rows(sums_.begin(), sums_.end());
    std::ranges::sort(rows, [](const auto& a, const auto& b) {
      return std::tie(b.second.nanoseconds, *a.first) < std::tie(a.second.nanoseconds, *b.first);
    });
    Json json;
    json["runs"] = runs_.calls;
    json["seconds"] = Seconds(runs_.nanoseconds);
    json["dropped_events"] = dropped_events_;
    json["rows"] = Json::array();
    for (const auto& [subject, sum] : rows) {
      Json& row = json["rows"].emplace_back();
      row["name"] = subject->name;
      row["shapes"] = subject->shapes;
      row["kernel"] = subject->kernel;
      row["calls"] = sum.calls;
      row["seconds"] = Seconds(sum.nanoseconds);
    }
    return json.dump(2);
  }

  std::optional<std::string> path_;

  std::mutex mutex_;
  std::set<Subject> subjects_;
  std::map<uint64_t, std::vector<Call>> open_runs_;
  std::map<std::thread::id, int> threads_;
  std::map<const Subject*, Sum> sums_;
  Sum runs_;
  std::vector<Event> events_;
  int64_t dropped_events_ = 0;
  bool has_unsaved_runs_ = false;
};

}  // namespace

std::shared_ptr<Observer> MakeProfile(const std::optional<std::string>& path) {
  return std::make_shared<Profile>(path);
}

}  // namespace aoti::observe
