// What the matrix kernels that `max_autotune` generates need from the process.
#pragma once

namespace aoti::runner {

// Throws kUnsupported unless OpenMP will give the calling thread a team of `size`
// whenever it asks for one. See schemas::MinTeamSize.
void RequireTeamOf(int size);

// Asks Linux to let this process use the processor's matrix unit (AMX), if it has one.
void EnableMatrixUnit();

}  // namespace aoti::runner
