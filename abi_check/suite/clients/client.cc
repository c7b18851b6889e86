// client MODEL PLUGIN: maps a float32[4, 4] on standard input to one on standard output.

#include <aoti/model.h>
#include <aoti/ops.h>

#include <array>
#include <cstdio>
#include <exception>
#include <vector>

int main(int argc, char** argv) {
  std::array<float, 16> x{};
  if (argc != 3 || std::fread(x.data(), sizeof(x), 1, stdin) != 1) return 2;
  try {
    aoti::Ops ops;
    ops.LoadLibrary(argv[2]);
    aoti::LoadOptions options;
    options.ops = ops.get();
    const aoti::Model model(argv[1], options);
    const std::vector<aoti::Tensor> y = model.Run({aoti::Tensor::Borrow(x.data(), {4, 4})});
    std::fwrite(y[0].data<float>(), sizeof(x), 1, stdout);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
  return 0;
}
