"""The targets of a folder that holds one family of operators."""

load("//tools/bazel:defs.bzl", "aoti_cc_library", "aoti_cc_test")

def operator_family(name, copts = [], deps = [], kernel_libraries = [], visibility = []):
    """A library of the folder's sources and, if it has tests, the program NAME_test.

    Args:
      name: The library's name.
      copts: The library's compiler options.
      deps: What the library needs beside the core and cpu/common.
      kernel_libraries: Kernel libraries that the tests can dlopen by their bare names.
      visibility: Who may use the library beside the shim and the proxy executor.
    """
    aoti_cc_library(
        name = name,
        srcs = native.glob(["*.cc"], exclude = ["*_test.cc"]),
        hdrs = native.glob(["*.h"]),
        copts = copts,
        visibility = ["//aoti_shim:__subpackages__", "//proxy_executor:__subpackages__"] + visibility,
        deps = ["//aoti_shim/core", "//aoti_shim/cpu/common"] + deps,
    )
    tests = native.glob(["*_test.cc"], allow_empty = True)
    if tests:
        aoti_cc_test(
            name = name + "_test",
            srcs = tests,
            kernel_libraries = kernel_libraries,
            deps = [":" + name, "//aoti_shim/core", "//aoti_shim/core:test_tensors"],
        )
