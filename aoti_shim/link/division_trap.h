// Turns a trapping integer division in a model's code into an error of that run.
#pragma once

namespace aoti::shim {

// While any thread has one, SIGFPE goes to a handler of ours, which passes every signal that is
// not such a division on to the host's. The last to end puts the host's handler back.
// The running model is the one of the thread's ModelTeamScope.
class DivisionTrap {
 public:
  // Unless `is_needed`, it does nothing: setting it costs two system calls.
  explicit DivisionTrap(bool is_needed) : is_set_(is_needed) {
    if (is_set_) Set();
  }
  DivisionTrap(const DivisionTrap&) = delete;
  DivisionTrap& operator=(const DivisionTrap&) = delete;
  ~DivisionTrap() {
    if (is_set_) Lift();
  }

 private:
  static void Set();
  static void Lift();

  bool is_set_;
};

}  // namespace aoti::shim
