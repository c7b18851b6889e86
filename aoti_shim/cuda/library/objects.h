// The objects of interface.h, which gives their contracts. Each belongs to the current device.
#pragma once

#include <functional>
#include <memory>

#include "aoti_shim/cuda/interface.h"

namespace aoti::shim::cuda {

std::unique_ptr<Fence> NewFence();
std::unique_ptr<Graph> CaptureGraph(const std::function<void()>& body);
std::unique_ptr<ModelGraph> BeginCapture();
std::unique_ptr<Module> LoadModule(const void* image);

}  // namespace aoti::shim::cuda
