// What most tests read.
#include <gtest/gtest.h>

#include <filesystem>
#include <thread>

#include "tools/bazel/precompiled_library.h"
