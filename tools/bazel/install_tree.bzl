"""Lays out a relocatable installation, one action a file so that rebuilding it is cheap."""

def _declare(ctx, path):
    return ctx.actions.declare_file(ctx.label.name + "/" + path)

def _binary(ctx, source, folder, rpath, yields = False):
    """Copies an ELF file without its symbols, and points it at the libraries of the tree.

    If it `yields`, LD_LIBRARY_PATH comes before its own path.
    """
    name = ctx.attr.renamed.get(source.basename, source.basename)
    output = _declare(ctx, folder + "/" + name)
    tools = [ctx.file._strip, ctx.file._patchelf]

    # The ABI suite reads the shim's table by the symbols that are kept.
    steps = ['"$3" --strip-unneeded -w -K "_Z*_entry" -K "_Z*_entryE" -o "$2" "$1"', 'chmod 755 "$2"']
    edits = ["{}--set-rpath '{}'".format("" if yields else "--force-rpath ", rpath)]
    edits += ["--replace-needed {} {}".format(old, new) for old, new in ctx.attr.renamed.items()]
    if name != source.basename:
        tools.append(ctx.executable._drop_uniqueness)
        steps.append('"$5" "$2"')
        edits.append("--set-soname " + name)
    ctx.actions.run_shell(
        inputs = [source],
        outputs = [output],
        tools = tools,
        command = " && ".join(steps + ['"$4" {} "$2"'.format(edit) for edit in edits]),
        arguments = [file.path for file in [source, output] + tools],
        mnemonic = "Install",
    )
    return output

def _place(ctx, source, path):
    output = _declare(ctx, path)
    ctx.actions.symlink(output = output, target_file = source)
    return output

def _text(ctx, source, folder):
    """Places `source` under `folder`, less the first folder of its path in its repository."""
    path = source.path.removeprefix(source.owner.workspace_root + "/")
    return _place(ctx, source, folder + "/" + path.split("/", 1)[-1])

def _link(ctx, path, target):
    output = ctx.actions.declare_symlink(ctx.label.name + "/" + path)
    ctx.actions.symlink(output = output, target_path = target)
    return output

def _loadable(ctx, target, folder):
    to_lib = "/".join([".."] * folder.count("/"))
    return _binary(ctx, target.files.to_list()[0], folder, "$ORIGIN/{0}/aoti:$ORIGIN/{0}".format(to_lib))

def _install_tree_impl(ctx):
    files = (
        [_binary(ctx, file, "bin", "$ORIGIN/../lib/aoti:$ORIGIN/../lib") for file in ctx.files.programs] +
        [_binary(ctx, file, "lib", "$ORIGIN/aoti") for file in ctx.files.libraries] +
        [_binary(ctx, file, "lib/aoti", "$ORIGIN") for file in ctx.files.kernel_libraries] +
        [_binary(ctx, file, "lib/aoti", "$ORIGIN:/usr/local/cuda/lib64", yields = True) for file in ctx.files.cuda_libraries] +
        [_binary(ctx, file, "lib/aoti", "$ORIGIN") for file in ctx.files.runtime_libraries] +
        [_loadable(ctx, target, folder) for target, folder in ctx.attr.loadable.items()] +
        [_place(ctx, target.files.to_list()[0], path) for target, path in ctx.attr.files.items()] +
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
        "cuda_libraries": attr.label_list(doc = "Kernel libraries that need NVIDIA's, which are not shipped."),
        "files": attr.label_keyed_string_dict(allow_files = True, doc = "Each with its path in the tree."),
        "headers": attr.label_list(allow_files = True),
        "kernel_libraries": attr.label_list(),
        "libraries": attr.label_list(),
        "links": attr.string_dict(doc = "Symbolic links: a path in the tree, and its relative target."),
        "loadable": attr.label_keyed_string_dict(doc = "What other programs load to use the library, each with its folder under lib."),
        "own_licenses": attr.label_list(allow_files = True),
        "programs": attr.label_list(),
        "renamed": attr.string_dict(doc = "Libraries that get another name and SONAME, to be loaded beside the originals."),
        "runtime_libraries": attr.label_list(doc = "Third-party."),
        "third_party_licenses": attr.label_list(allow_files = True),
        # The machine that builds is the one that runs, so this shares the target's objects.
        "_drop_uniqueness": attr.label(default = ":drop_uniqueness", executable = True, cfg = "target"),
        "_patchelf": attr.label(default = "//third_party:patchelf", allow_single_file = True),
        "_strip": attr.label(default = "@conda//:bin/strip", allow_single_file = True),
    },
)
