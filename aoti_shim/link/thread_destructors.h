// Destroys a private library's thread_local objects when it is unloaded.
//
// glibc would instead keep the library mapped until every thread that ran it has
// ended, which in a server is never.
#pragma once

#include <cstdint>

namespace aoti::shim {

// A stand-in for __cxa_thread_atexit. The destructor runs when the calling
// thread ends or in RunThreadDestructors, whichever comes first. That of one of the CallerLocals
// waits for the latter.
int RegisterThreadDestructor(void (*destructor)(void*), void* object, void* library) noexcept;

// Runs, for every thread, the destructors of the library that is mapped at
// [begin, end). No thread may be running that library's code.
void RunThreadDestructors(uintptr_t begin, uintptr_t end) noexcept;

}  // namespace aoti::shim
