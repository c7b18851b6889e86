// The files that an owner adds to a package with package_pt2(extra_files=...).
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "formats/archive/member.h"

namespace aoti::formats {

// By the name that the owner gave, which may hold slashes. None has been read.
using ExtraFiles = std::map<std::string, Member, std::less<>>;

// `model_file` is the path of any file of a model. Both give none unless it lies where PyTorch puts
// it, in data/aotinductor/NAME of a package.
ExtraFiles FindExtraFiles(std::span<const Member> archive, std::string_view model_file);
ExtraFiles FindExtraFilesOnDisk(std::string_view model_file);

}  // namespace aoti::formats
