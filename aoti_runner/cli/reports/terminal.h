// Everything that the program prints.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "formats/tensors/text.h"

namespace aoti::cli {

using io::FormatSeconds;
using io::Printable;

// Writes lines to standard output, each made printable. Throws if that fails.
void Print(std::string_view lines);

// Write "aoti: error: ...", "aoti: warning: ..." and "aoti: note: ..." to standard error.
void PrintError(std::string_view message);
void PrintWarning(std::string_view message);
void PrintNote(std::string_view message);

// Lines of printable, aligned columns.
using Table = std::vector<std::vector<std::string>>;
std::string FormatTable(const Table& rows, std::string_view indent = "");

// "12 B", "3.4 MiB".
std::string FormatBytes(uint64_t bytes);

}  // namespace aoti::cli
