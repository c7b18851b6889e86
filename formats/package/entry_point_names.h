// The names of the C functions that a model library exports, and that the runtime calls.
#pragma once

#include <array>
#include <string_view>

namespace aoti::formats::entry {

inline constexpr std::string_view kCreate = "AOTInductorModelContainerCreateWithDevice";
inline constexpr std::string_view kDestroy = "AOTInductorModelContainerDelete";
inline constexpr std::string_view kRun = "AOTInductorModelContainerRun";
inline constexpr std::string_view kNumInputs = "AOTInductorModelContainerGetNumInputs";
inline constexpr std::string_view kNumOutputs = "AOTInductorModelContainerGetNumOutputs";
inline constexpr std::string_view kInputName = "AOTInductorModelContainerGetInputName";
inline constexpr std::string_view kCallSpec = "AOTInductorModelContainerGetCallSpec";
inline constexpr std::string_view kNumConstants = "AOTInductorModelContainerGetNumConstants";
inline constexpr std::string_view kConstantFqn = "AOTInductorModelContainerGetConstantOriginalFQN";
inline constexpr std::string_view kConstantIsFolded =
    "AOTInductorModelContainerGetConstantFromFolded";
inline constexpr std::string_view kFoldConstants = "AOTInductorModelContainerRunConstantFolding";

// Every supported PyTorch emits these.
inline constexpr std::array kRequired = {
    kCreate,   kDestroy,      kRun,         kNumInputs,        kNumOutputs,   kInputName,
    kCallSpec, kNumConstants, kConstantFqn, kConstantIsFolded, kFoldConstants};

// A library may lack these.
inline constexpr std::string_view kRunUnlocked = "AOTInductorModelContainerRunSingleThreaded";
inline constexpr std::string_view kLoadBlob = "AOTInductorModelUpdateConstantsFromBlob";
inline constexpr std::string_view kCopyConstants = "AOTInductorModelContainerUpdateConstantBuffer";
inline constexpr std::string_view kBorrowConstants =
    "AOTInductorModelContainerUpdateUserManagedConstantBuffer";
inline constexpr std::string_view kConstantName = "AOTInductorModelContainerGetConstantName";

}  // namespace aoti::formats::entry
