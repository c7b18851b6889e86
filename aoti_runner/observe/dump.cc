// Saves the tensors that pass through operators, one in each file.

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "aoti_runner/observe/tools.h"
#include "aoti_runner/observe/values.h"
#include "base/fail.h"
#include "formats/tensors/dense.h"
#include "formats/tensors/dtype_codes.h"
#include "formats/tensors/file.h"
#include "formats/tensors/npy.h"
#include "formats/tensors/safetensors.h"

namespace aoti::observe {
namespace {

// So that names sort in the order of the calls.
std::string Padded(uint64_t number, size_t width) {
  const std::string digits = Concat(number);
  return std::string(width - std::min(width, digits.size()), '0') + digits;
}

// A model chooses an op's name, so nothing in it may mean anything in a path.
std::string FileNamePart(std::string_view name) {
  constexpr size_t kMostLetters = 100;
  std::string part(name.substr(0, kMostLetters));
  std::ranges::replace_if(
      part, [](unsigned char c) { return c > 127 || std::isalnum(c) == 0; }, '_');
  return part;
}

void Save(const std::string& stem, const TensorView& tensor) {
  if (io::HasCode(io::DTypeSpelling::kNumPy, tensor.dtype())) {
    io::ReplaceFile(stem + ".npy", io::EncodeNpy(tensor));
  } else if (io::HasCode(io::DTypeSpelling::kSafetensors, tensor.dtype())) {
    io::ReplaceFile(stem + ".safetensors",
                    io::EncodeSafetensors(std::array{io::NamedView{"tensor", tensor}}));
  } else {
    io::ReplaceFile(stem + ".bin", io::BytesOf(io::Dense(tensor)));
  }
}

class Dump final : public Observer {
 public:
  Dump(const std::string& folder, OpFilter filter) : Observer(std::move(filter)) {
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (error) Fail(ErrorCode::kSystem, "cannot create the folder ", folder, ": ", error.message());
    folder_ = std::filesystem::absolute(folder);  // The host may change its working folder.
    io::CheckReplaceable(folder_ / "run");
  }

  void BeforeOp(const AotiOpEvent& op) override { SaveAll(op, "arg", ArgumentTensors(op)); }

  void AfterOp(const AotiOpEvent& op) override {
    if (op.error != nullptr) return;
    SaveAll(op, "result", ResultTensors(op));
    SaveAll(op, "written", WrittenTensors(op));
  }

 private:
  void SaveAll(const AotiOpEvent& op, std::string_view role,
               const std::vector<PlacedTensor>& tensors) const {
    const std::string call = Concat("run", op.run->id, "-op", Padded(op.index, 4), '-',
                                    FileNamePart(op.name), '-', role);
    for (const PlacedTensor& placed : tensors)
      Save(folder_ / (call + placed.Place()), OnHost(placed.tensor));
  }

  std::filesystem::path folder_;
};

}  // namespace

std::shared_ptr<Observer> MakeDump(const std::string& folder, OpFilter filter) {
  return std::make_shared<Dump>(folder, std::move(filter));
}

}  // namespace aoti::observe
