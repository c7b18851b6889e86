#pragma once

namespace aoti::cli {

// From now on, a fault on any thread prints its cause and place, and then ends the process by
// the same signal. Call it on the main thread. A signal that has a handler already, such as a
// sanitizer's, keeps it.
void ReportFatalSignals();

}  // namespace aoti::cli
