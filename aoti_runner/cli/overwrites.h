// Keeps a command from writing over a file that it reads.
#pragma once

#include "aoti_runner/cli/command_line.h"

namespace aoti::cli {

// Throws if one of the command's outputs is, under any name, an input or another output.
void RefuseOverwrites(const Command& command);

}  // namespace aoti::cli
