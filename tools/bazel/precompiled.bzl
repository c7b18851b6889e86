"""Precompiles a header, so that GCC parses it once and not for each file."""

load("@bazel_tools//tools/build_defs/cc:action_names.bzl", "ACTION_NAMES")
load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")

# buildifier: disable=native-cc-common
# buildifier: disable=native-cc-info
def _precompiled_header_impl(ctx):
    toolchain = find_cpp_toolchain(ctx)
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain)
    used = cc_common.merge_cc_infos(cc_infos = [dep[CcInfo] for dep in ctx.attr.deps]).compilation_context
    flags = cc_common.get_memory_inefficient_command_line(
        feature_configuration = features,
        action_name = ACTION_NAMES.cpp_compile,
        variables = cc_common.create_compile_variables(
            cc_toolchain = toolchain,
            feature_configuration = features,
            user_compile_flags = ctx.fragments.cpp.copts,
            quote_include_directories = depset(["."]),
            system_include_directories = used.system_includes,
            use_pic = True,
        ),
    )

    # GCC takes the first file in HEADER.gch that suits its options, or else the header's text.
    header = ctx.actions.declare_file(ctx.label.name + "/" + ctx.file.src.basename)
    ctx.actions.symlink(output = header, target_file = ctx.file.src)
    outputs = [header]
    for level in ctx.attr.levels:
        outputs.append(ctx.actions.declare_file(header.basename + ".gch/" + level, sibling = header))
        ctx.actions.run(
            executable = toolchain.compiler_executable,
            arguments = flags + ["-" + level, "-xc++-header", ctx.file.src.path, "-o", outputs[-1].path],
            inputs = depset([ctx.file.src] + ctx.files.hdrs, transitive = [used.headers]),
            outputs = [outputs[-1]],
            mnemonic = "Precompile",
            progress_message = "Precompiling {} for -{}".format(ctx.file.src.short_path, level),
        )
    headers = depset(outputs + ctx.files.hdrs, transitive = [used.headers])
    return [
        DefaultInfo(files = depset([header])),
        CcInfo(compilation_context = cc_common.create_compilation_context(headers = headers)),
    ]

precompiled_header = rule(
    implementation = _precompiled_header_impl,
    attrs = {
        "deps": attr.label_list(doc = "The libraries whose headers it includes."),
        "hdrs": attr.label_list(allow_files = True, doc = "Our headers that it includes."),
        "levels": attr.string_list(doc = "The optimizations that it is compiled for, such as O2."),
        "src": attr.label(allow_single_file = True),
        "_cc_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
    },
    fragments = ["cpp"],
    toolchains = use_cpp_toolchain(),
)
