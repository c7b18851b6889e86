"""Lays out a relocatable installation, one action a file so that rebuilding it is cheap."""

def _declare(ctx, path):
    return ctx.actions.declare_file(ctx.label.name + "/" + path)

def _binary(ctx, source, folder, rpath = None):
    """Copies an ELF file without its debug information, and replaces its rpath."""
    output = _declare(ctx, folder + "/" + source.basename)
    command = '"$1" --strip-debug -o "$4" "$3" && chmod 755 "$4"'
    if rpath:
        command += ' && "$2" --force-rpath --set-rpath "$5" "$4"'
    tools = [ctx.file._strip, ctx.file._patchelf]
    ctx.actions.run_shell(
        inputs = [source],
        outputs = [output],
        tools = tools,
        command = command,
        arguments = [file.path for file in tools + [source, output]] + [rpath or ""],
        mnemonic = "Install",
    )
    return output

def _text(ctx, source, folder):
    """Places `source` under `folder`, less the first folder of its path in its repository."""
    path = source.path.removeprefix(source.owner.workspace_root + "/")
    output = _declare(ctx, folder + "/" + path.split("/", 1)[-1])
    ctx.actions.symlink(output = output, target_file = source)
    return output

def _link(ctx, path, target):
    output = ctx.actions.declare_symlink(ctx.label.name + "/" + path)
    ctx.actions.symlink(output = output, target_path = target)
    return output

def _install_tree_impl(ctx):
    files = (
        [_binary(ctx, file, "bin", "$ORIGIN/../lib/aoti:$ORIGIN/../lib") for file in ctx.files.programs] +
        [_binary(ctx, file, "lib", "$ORIGIN/aoti") for file in ctx.files.libraries] +
        [_binary(ctx, file, "lib/aoti", "$ORIGIN") for file in ctx.files.kernel_libraries] +
        [_binary(ctx, file, "lib/aoti") for file in ctx.files.runtime_libraries] +
        [_text(ctx, file, "include") for file in ctx.files.headers] +
        [_text(ctx, file, "share/licenses/aoti-runner") for file in ctx.files.own_licenses] +
        [_text(ctx, file, "share/licenses") for file in ctx.files.third_party_licenses] +
        [_link(ctx, path, target) for path, target in ctx.attr.links.items()]
    )

    # `./dev install` copies what this lists; the output folder may also hold stale files.
    manifest = ctx.actions.declare_file(ctx.label.name + ".manifest")
    root = ctx.label.name + "/"
    ctx.actions.write(manifest, "".join([file.path.split(root, 1)[1] + "\n" for file in files]))
    return DefaultInfo(files = depset(files + [manifest]), runfiles = ctx.runfiles(files))

install_tree = rule(
    implementation = _install_tree_impl,
    attrs = {
        "headers": attr.label_list(allow_files = True),
        "kernel_libraries": attr.label_list(),
        "libraries": attr.label_list(),
        "links": attr.string_dict(doc = "Symbolic links: a path in the tree, and its relative target."),
        "own_licenses": attr.label_list(allow_files = True),
        "programs": attr.label_list(),
        "runtime_libraries": attr.label_list(doc = "Third-party; their rpath is $ORIGIN already."),
        "third_party_licenses": attr.label_list(allow_files = True),
        "_patchelf": attr.label(default = "//third_party:patchelf", allow_single_file = True),
        "_strip": attr.label(default = "@conda//:bin/strip", allow_single_file = True),
    },
)
