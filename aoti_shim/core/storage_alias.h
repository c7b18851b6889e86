#pragma once

namespace aoti::shim {

class Storage;

// The same memory and derived data under a reference count of its own, so that threads that each
// use their own alias do not contend.
Storage AliasOf(const Storage& original);

}  // namespace aoti::shim
