"""The tarball, moved somewhere else, with the system's own compilers and no variables."""

import os
import re
import shutil
import tempfile
from pathlib import Path

from tests.package.support import (
    BARE,
    EXAMPLES,
    FolderTest,
    case_files,
    distributed,
    fixture,
    needs,
    run,
)

# Runs a model from a library that it opens late, when its own C++ and OpenMP runtimes are loaded.
_HOST = r"""
#include <aoti/c/model.h>
#include <aoti/tensor.h>
#include <dlfcn.h>
#include <omp.h>
#include <fstream>
#include <iostream>

int main(int, char** argv) {
  std::cout << "threads " << omp_get_max_threads() << '\n';
  void* library = dlopen(argv[1], RTLD_NOW);
  if (library == nullptr) return std::cout << dlerror(), 1;
#define CALL(name) reinterpret_cast<decltype(&name)>(dlsym(library, #name))
  AotiModel* model = nullptr;
  AotiError* error = CALL(aoti_model_load)(argv[2], nullptr, &model);
  if (error != nullptr) return std::cout << CALL(aoti_error_message)(error), 1;
  const AotiSignature& signature = *CALL(aoti_model_signature)(model);
  std::vector<aoti::Tensor> tensors;
  std::vector<const DLManagedTensorVersioned*> inputs;
  tensors.reserve(signature.num_inputs);
  for (size_t i = 0; i < signature.num_inputs; ++i) {
    const AotiInputInfo& input = *signature.inputs[i];
    std::vector<int64_t> sizes;
    for (int axis = 0; axis < input.rank; ++axis) sizes.push_back(input.dims[axis].example);
    const auto& x = tensors.emplace_back(aoti::Tensor::Empty(aoti::DType(input.dtype), sizes));
    std::fill_n(static_cast<char*>(x.mutable_raw_data()), x.numel() * ElementSize(x.dtype()), 0x3c);
    inputs.push_back(&x.dlpack());
  }
  std::vector<DLManagedTensorVersioned*> outputs(signature.num_outputs);
  error = CALL(aoti_model_run)(model, nullptr, inputs.data(), inputs.size(), outputs.data(),
                               outputs.size());
  std::cout << "run: " << CALL(aoti_error_message)(error) << "\n";
  std::cout << std::ifstream("/proc/self/maps").rdbuf();
}
"""


class TarballTest(FolderTest):
    @classmethod
    def setUpClass(cls):
        scratch = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        run("tar", "-xf", distributed("aoti-runner-[0-9]*.tar.gz"), cwd=scratch)
        (unpacked,) = scratch.iterdir()
        cls.prefix = unpacked.rename(scratch / "moved")
        cls.files = [f for f in cls.prefix.rglob("*") if f.is_file() and not f.is_symlink()]
        cls.binaries = [f for f in cls.files if f.read_bytes().startswith(b"\x7fELF")]

    def assert_runs(self, prefix, name, *options):
        inputs, outputs = case_files(name)
        command = ["run", fixture(name), "-i", inputs, "--expect", outputs, *options]
        self.assertIn("matches", run(prefix / "bin/aoti", *command, env={}))

    def test_is_within_its_sizes(self):
        self.assertLessEqual((self.prefix / "lib/libaoti.so.1").stat().st_size, 5_000_000)
        self.assertLessEqual(sum(file.stat().st_size for file in self.files), 20_000_000)

    def test_the_cuda_back_end_comes_apart_and_unpacks_over_it(self):
        self.assertNotIn("libaoti_cuda.so", {file.name for file in self.files})
        tarballs = list(Path(os.environ["AOTI_DIST"]).glob("aoti-runner-cuda-*.tar.gz"))
        if not tarballs:
            self.skipTest("needs a CUDA toolkit")
        both = shutil.copytree(self.prefix, self.folder / "both", symlinks=True)
        run("tar", "-xf", *tarballs, "--strip-components=1", cwd=both)
        self.assertTrue((both / "share/licenses/cub/LICENSE").is_file())
        self.assertNotIn(b"/envs/build-", (both / "lib/aoti/libaoti_cuda.so").read_bytes())
        sizes = (file.stat().st_size for file in both.rglob("*") if not file.is_symlink())
        self.assertLessEqual(sum(sizes), 85_000_000)

        inputs, _ = case_files("mlp")
        command = [both / "bin/aoti", "run", fixture("mlp"), "-i", inputs]
        run(*command, env={"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": str(self.folder / "loaded")})
        loaded = "".join(file.read_text() for file in self.folder.glob("loaded.*"))
        self.assertIn("libaoti.so.1", loaded)
        self.assertNotIn("libaoti_cuda", loaded)

    def test_has_the_licence_of_each_library(self):
        have = {folder.name for folder in (self.prefix / "share/licenses").iterdir()}
        self.assertLessEqual({"aoti-runner", "gcc", "sleef", "libhwy", "eigen"}, have)

    @needs("objdump")
    def test_needs_no_more_than_a_system_with_glibc_2_28_has(self):
        for binary in self.binaries:
            needed = run("objdump", "-p", binary).partition("Version References:")[2]
            self.assertLessEqual(max(map(int, re.findall(r"GLIBC_2\.(\d+)", needed))), 28, binary)
            # The host's own copies of these may be loaded first.
            for library, newest in (("libgcc_s.so.1", 7), ("libgomp.so.1", 4)):
                versions = needed.partition(f"from {library}:")[2].partition("required")[0]
                majors = map(int, re.findall(r"[A-Z]+_(\d+)\.", versions))
                self.assertLessEqual(max(majors, default=0), newest, (binary, library))

    def test_names_no_path_of_the_build(self):
        for file in self.files:
            self.assertNotIn(b"/envs/build-", file.read_bytes(), file)

    def test_runs_models_that_need_each_kernel_library(self):
        for name in ("mlp", "vector_math", "frozen_layers", "numerics"):
            self.assert_runs(self.prefix, name)

    def test_the_core_runs_without_the_kernel_libraries(self):
        kernels = shutil.ignore_patterns("libaoti_*", "libsleef*")
        core = shutil.copytree(self.prefix, self.folder / "core", symlinks=True, ignore=kernels)
        self.assert_runs(core, "mlp")
        self.assert_runs(core, "resnet18")
        with self.assertRaisesRegex(AssertionError, "status 1.*\n(.*\n)*.*libaoti_numerics.so"):
            self.assert_runs(core, "numerics")

    @needs("g++")
    def test_works_beside_the_systems_runtimes(self):
        (self.folder / "host.cc").write_text(_HOST)
        options = ["-std=c++17", "-fopenmp", f"-I{self.prefix}/include"]
        run("g++", *options, "host.cc", "-ldl", "-o", "host", cwd=self.folder)
        library = self.prefix / "lib/libaoti.so.1"
        self.assertIn(
            "run: \n", run(self.folder / "host", library, fixture("frozen_layers"), env={})
        )
        # The host's inputs are all alike, so this one fails in its kernel library.
        printed = run(self.folder / "host", library, fixture("numerics"), env={})
        self.assertIn("is singular", printed)
        self.assertIn("moved/lib/aoti/libaoti_numerics.so", printed)
        self.assertRegex(printed, r" /(usr/)?lib.*/libstdc\+\+\.so")

    @needs("cmake", "g++", "make")
    def test_serves_cmake(self):
        run("cmake", EXAMPLES / "cmake", f"-DCMAKE_PREFIX_PATH={self.prefix}", cwd=self.folder)
        run("cmake", "--build", self.folder, "--parallel")
        self.assertIn("score: ", run(self.folder / "run_model", fixture("mlp"), env={}))
        with self.assertRaisesRegex(AssertionError, r"expected float32\[4, 4\]"):
            run(self.folder / "run_model", fixture("add_one"), env={})
        self.assert_runs(self.prefix, "nms_detector", "--ops", self.folder / "libnms_op.so")

    @needs("pkg-config", "gcc")
    def test_serves_pkg_config(self):
        for prefix in (self.prefix, Path(os.environ["AOTI_SITE"], "aoti_runner/prefix")):
            found = BARE | {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
            flags = run("pkg-config", "--cflags", "--libs", "aoti >= 1.0", env=found).split()
            run("gcc", "-std=c11", EXAMPLES / "run_model.c", *flags, "-o", self.folder / "program")
            self.assertIn("score: ", run(self.folder / "program", fixture("mlp"), env={}))

    def test_completes_subcommands_and_options(self):
        def offered(*words):
            script = """source "$1"; COMP_WORDS=("${@:2}"); COMP_CWORD=$(($# - 2)); _aoti
                echo "${COMPREPLY[@]}" """
            completion = self.prefix / "share/bash-completion/completions/aoti"
            return run(
                "bash", "-c", script, "", completion, self.prefix / "bin/aoti", *words
            ).split()

        self.assertEqual(offered("r"), ["run", "replay"])
        self.assertEqual(offered("abi", ""), ["dump", "diff"])
        self.assertEqual(offered("run", "model.pt2", "--re"), ["--record", "--repeat"])
        self.assertEqual(offered("abi", "dump", "--o"), ["--ops", "--output"])
        self.assertEqual(offered("run", "mod"), [])
