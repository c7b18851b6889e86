"""Makes tests depend on the compiled fixtures, which live outside the workspace."""

def _fixtures_repository_impl(ctx):
    ctx.file("stamp", ctx.getenv("AOTI_FIXTURES_STAMP", ""), executable = False)
    ctx.file("BUILD.bazel", 'exports_files(["stamp"])\n', executable = False)

fixtures_repository = repository_rule(
    implementation = _fixtures_repository_impl,
    doc = "Holds one file, `stamp`, that changes whenever a fixture does.",
)
