"""The macros that every BUILD file uses. Unlisted arguments go to the underlying cc_* rule."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")
load(":layers.bzl", "layer_visibility")

def _rpaths_to(libraries):
    """Link options with which a program in this package finds `libraries` by dlopen(NAME)."""
    to_root = "../" * len([part for part in native.package_name().split("/") if part])
    return [
        "-Wl,-rpath,$$ORIGIN/" + to_root + native.package_relative_label(library).package
        for library in libraries
    ]

def _with_precompiled(deps = [], copts = [], **kwargs):
    """Adds a precompiled header to the arguments of a rule that compiles plain C++."""
    if not [source for source in kwargs.get("srcs", []) if source.endswith(".cc")]:
        return kwargs | {"copts": copts, "deps": deps}
    uses_gtest = "//third_party:gtest" in deps or "//third_party:gtest_main" in deps
    header = "//tools/bazel:precompiled_" + ("test" if uses_gtest else "library")
    return kwargs | {
        "copts": copts + ["-include", "$(location {})".format(header)],
        "deps": deps + [header],
    }

def aoti_cc_library(name, visibility = None, **kwargs):
    """A static library, by default for its own layer and those above."""
    cc_library(
        name = name,
        linkstatic = True,
        visibility = visibility or layer_visibility(),
        **_with_precompiled(**kwargs)
    )

def aoti_cc_binary(name, kernel_libraries = [], data = [], linkopts = [], **kwargs):
    """A program, or with `linkshared` a shared library.

    Args:
      name: The target's name.
      kernel_libraries: Kernel libraries that the program can dlopen by their bare names.
      data: As for cc_binary.
      linkopts: As for cc_binary.
      **kwargs: Passed to cc_binary.
    """
    cc_binary(
        name = name,
        data = data + kernel_libraries,
        linkopts = linkopts + _rpaths_to(kernel_libraries),
        **_with_precompiled(**kwargs)
    )

def aoti_kernel_library(name, linkopts = [], **kwargs):
    """A shared library for dlopen, with no undefined symbols and only its entry point exported.

    Args:
      name: The file's name, such as "libaoti_numerics.so".
      linkopts: As for cc_binary.
      **kwargs: Passed to cc_binary. The entry point must be in `srcs` or in an `alwayslink` dep.
    """
    cc_binary(
        name = name,
        linkopts = linkopts + ["-Wl,-soname," + name, "-Wl,-z,defs"],
        linkshared = True,
        visibility = layer_visibility(),
        **_with_precompiled(**kwargs)
    )

def aoti_cc_test(
        name,
        fixtures = False,
        install_tree = False,
        kernel_libraries = [],
        data = [],
        deps = [],
        env = {},
        linkopts = [],
        tags = [],
        **kwargs):
    """A GoogleTest program. With the tag "slow" it runs only under `./dev test --all`.

    Args:
      name: The target's name.
      fixtures: Sets AOTI_FIXTURES to the compiled models' folder, and reruns when they change.
      install_tree: Sets AOTI_PREFIX to an installed copy, relative to the working directory.
      kernel_libraries: Kernel libraries that the test can dlopen by their bare names.
      data: As for cc_test.
      deps: As for cc_test; GoogleTest and its main() are added.
      env: As for cc_test.
      linkopts: As for cc_test.
      tags: As for cc_test.
      **kwargs: Passed to cc_test.
    """
    cc_test(
        name = name,
        data = data + kernel_libraries +
               (["@fixtures//:stamp"] if fixtures else []) +
               (["//:install_tree"] if install_tree else []),
        env = env | ({"AOTI_PREFIX": "install_tree"} if install_tree else {}),
        env_inherit = ["AOTI_TEST_ALL"] + (["AOTI_FIXTURES"] if fixtures else []),
        linkopts = linkopts + _rpaths_to(kernel_libraries),
        linkstatic = True,
        tags = tags + (["fixtures"] if fixtures else []),
        **_with_precompiled(deps = deps + ["//third_party:gtest_main"], **kwargs)
    )

def aoti_folder(
        name,
        deps = [],
        fixtures = False,
        kernel_libraries = [],
        test_deps = [],
        test_support_deps = [],
        test_tags = [],
        **kwargs):
    """All of a folder: a library, the program NAME_test, and `test_support` from its test_* files.

    As a folder is one library, Bazel refuses any cycle among folders.

    Args:
      name: The folder's name.
      deps: The library's.
      fixtures: Whether the tests read compiled models.
      kernel_libraries: Kernel libraries that the tests can dlopen by their bare names.
      test_deps: What the tests need besides.
      test_support_deps: What the test_* files need besides.
      test_tags: The tests' tags.
      **kwargs: Passed to the library.
    """
    tests = native.glob(["*_test.cc"], allow_empty = True)
    support = native.glob(["test_*"], allow_empty = True)
    aoti_cc_library(
        name = name,
        srcs = native.glob(["*.cc"], exclude = tests + support, allow_empty = True),
        hdrs = native.glob(["*.h"], exclude = ["*-inl.h"] + support, allow_empty = True),
        textual_hdrs = native.glob(["*-inl.h"], allow_empty = True),
        deps = deps,
        **kwargs
    )
    if support:
        aoti_cc_library(
            name = "test_support",
            testonly = True,
            srcs = [file for file in support if file.endswith(".cc")],
            hdrs = [file for file in support if file.endswith(".h")],
            deps = [name] + test_support_deps,
        )
    if tests:
        aoti_cc_test(
            name = name + "_test",
            srcs = tests,
            fixtures = fixtures,
            kernel_libraries = kernel_libraries,
            tags = test_tags,
            deps = ["test_support" if support else name] + test_deps,
        )
