"""For a Bazel workspace that depends on this repository. See examples/bazel."""

_BUILD = """
load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//visibility:public"])

# For a plugin of custom ops.
cc_library(
    name = "plugin",
    hdrs = glob(["prefix/include/**"]),
    includes = ["prefix/include"],
)

# The library finds the rest of the installation beside itself, so it is linked where it lies.
cc_library(
    name = "aoti",
    additional_linker_inputs = ["prefix/lib/libaoti.so.1"],
    data = glob(["prefix/lib/**"]),
    linkopts = [
        "$(location prefix/lib/libaoti.so.1)",
        "-Wl,-rpath,{lib}",
        "-Wl,-rpath-link,{lib}/aoti",
    ],
    deps = [":plugin"],
)

alias(
    name = "cli",
    actual = "prefix/bin/aoti",
)
"""

def _aoti_repository_impl(ctx):
    ctx.report_progress("Building aoti-runner")
    result = ctx.execute(
        [ctx.path(ctx.attr._dev), "install", "--tidy", ctx.path("prefix")],
        timeout = 2 * 3600,
    )
    if result.return_code != 0:
        fail("cannot build aoti-runner:\n" + result.stderr)
    ctx.file("BUILD.bazel", _BUILD.format(lib = ctx.path("prefix/lib")))

aoti_repository = repository_rule(
    doc = """Builds the runtime with its own pinned compiler, whatever the workspace's toolchain.

    Gives the targets `aoti`, `plugin` and `cli`.
    """,
    implementation = _aoti_repository_impl,
    attrs = {"_dev": attr.label(default = Label("//:dev"))},
)
