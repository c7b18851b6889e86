// The files of a package that lie outside its models' folders: those that an owner adds with
// package_pt2(extra_files=...), and weights.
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

inline constexpr std::string_view kExtraFolder = "extra/";
inline constexpr std::string_view kWeightsFolder = "data/weights/";

// Those in `folder` of the package. `model_file` is the path of any file of a model. Both give none
// unless it lies where PyTorch puts it, in data/aotinductor/NAME of a package.
ExtraFiles FindExtraFiles(std::span<const Member> archive, std::string_view model_file,
                          std::string_view folder);
ExtraFiles FindExtraFilesOnDisk(std::string_view model_file, std::string_view folder);

}  // namespace aoti::formats
