#include "aoti_shim/cpu/factory/from_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <memory>

#include "aoti_shim/checks/arguments.h"

namespace aoti::shim::cpu {
namespace {

std::shared_ptr<void> MapFile(const std::string& path, int64_t bytes, bool shared) {
  const int flags = O_CLOEXEC | O_NONBLOCK | (shared ? O_RDWR | O_CREAT : O_RDONLY);
  int descriptor = open(path.c_str(), flags, S_IRUSR | S_IWUSR);
  if (descriptor < 0) FailWithErrno(Concat("cannot open ", path));
  const std::unique_ptr<int, void (*)(int*)> closer(&descriptor, [](int* file) { close(*file); });

  struct stat status{};
  if (fstat(descriptor, &status) != 0) FailWithErrno(Concat("cannot examine ", path));
  if (status.st_size < bytes) {
    Require(shared, path, " has ", status.st_size, " bytes, and the tensor needs ", bytes);
    if (ftruncate(descriptor, bytes) != 0) FailWithErrno(Concat("cannot lengthen ", path));
  }
  void* const data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, shared ? MAP_SHARED : MAP_PRIVATE,
                          descriptor, 0);
  if (data == MAP_FAILED) FailWithErrno(Concat("cannot map ", path));
  return {data, [bytes](void* mapping) { munmap(mapping, bytes); }};
}

}  // namespace

Tensor FromFile(const std::string& path, std::optional<bool> shared, std::optional<int64_t> size,
                std::optional<DType> dtype, std::optional<Layout> layout,
                std::optional<Device> device, std::optional<bool> pin_memory) {
  CheckTensorOptions(layout, pin_memory);
  Require(device.value_or(Device()).type == DeviceType::kCpu, "a file maps only to the CPU");
  const int64_t count = size.value_or(0);
  const DType type = dtype.value_or(DType::kFloat32);
  Require(count >= 0, "the size must not be negative, got ", count);
  if (count == 0) return Tensor::Empty(type, {0});

  const int64_t bytes = SpannedBytes({count}, {1}, static_cast<int64_t>(ElementSize(type)));
  const std::shared_ptr<void> mapping = MapFile(path, bytes, shared.value_or(false));
  return {Storage(mapping.get(), bytes, {}, StorageKind::kOwned, mapping), type, {count}, {1}};
}

}  // namespace aoti::shim::cpu
