"""Compiles CUDA C++ with nvcc, and with the pinned GCC for its host code."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")
load("@cuda//:toolkit.bzl", "ARCHITECTURES", "NVCC", "NVCC_VERSION")
load(":defs.bzl", "aoti_cc_library")

_FLAGS = [
    "-std=c++20",
    "-O2",
    "-DNDEBUG",
    "--expt-relaxed-constexpr",
    "-DNVTX_DISABLE",  # CUB would load whatever profiler the environment names.
    "--compress-mode=size",
    "-Werror=all-warnings",
    "-Xcompiler=-fPIC,-fvisibility=hidden,-Wall,-Wextra,-Werror,-Wno-missing-field-initializers",
]

def _gencode(architecture):
    virtual, codes = architecture.split(":")
    return "-gencode=arch={},code=[{}]".format(virtual, codes)

def _cuda_objects_impl(ctx):
    contexts = [dep[CcInfo].compilation_context for dep in ctx.attr.deps]  # buildifier: disable=native-cc-info
    headers = depset(ctx.files.hdrs, transitive = [context.headers for context in contexts])
    folders = depset(transitive = [context.system_includes for context in contexts]).to_list()
    compiler = find_cpp_toolchain(ctx).compiler_executable.removesuffix("gcc") + "g++"
    objects = []
    for source in ctx.files.srcs:
        objects.append(ctx.actions.declare_file(ctx.label.name + "/" + source.basename + ".pic.o"))
        ctx.actions.run(
            executable = NVCC,
            arguments = _FLAGS + [_gencode(each) for each in ARCHITECTURES] +
                        ["-isystem=" + folder for folder in folders] +
                        ["-I.", "-ccbin", compiler, "-c", source.path, "-o", objects[-1].path],
            inputs = depset([source], transitive = [headers]),
            outputs = [objects[-1]],
            # The toolkit is not among the inputs, so this stands for it.
            env = {"NVCC_VERSION": NVCC_VERSION, "PATH": "/usr/bin:/bin"},
            mnemonic = "CudaCompile",
            progress_message = "Compiling {} with nvcc".format(source.short_path),
        )
    return DefaultInfo(files = depset(objects))

_cuda_objects = rule(
    implementation = _cuda_objects_impl,
    attrs = {
        "deps": attr.label_list(),
        "hdrs": attr.label_list(allow_files = True),
        "srcs": attr.label_list(allow_files = [".cu"]),
        "_cc_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
    },
    toolchains = use_cpp_toolchain(),
)

def aoti_cuda_library(name, srcs, hdrs = [], deps = [], **kwargs):
    """A static library of .cu files, which needs CUDA's runtime. It is skipped without a toolkit.

    Args:
      name: The target's name.
      srcs: The .cu files.
      hdrs: The headers that only they include.
      deps: As for cc_library.
      **kwargs: Passed to cc_library.
    """
    deps = deps + ["@cuda//:cudart"]
    _cuda_objects(name = name + "_objects", srcs = srcs, hdrs = hdrs, deps = deps)
    aoti_cc_library(name = name, srcs = [name + "_objects"], deps = deps, **kwargs)
