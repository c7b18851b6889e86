"""pip and Bazel, given the wheel or a git URL of this checkout."""

import os
import shutil
import sys
from pathlib import Path

from tests.package.support import (
    EXAMPLES,
    ROOT,
    FolderTest,
    as_user,
    distributed,
    fixture,
    needs,
    run,
    slow,
)


class FromSourceTest(FolderTest):
    def snapshot(self):
        """A repository with the checkout as it stands. Returns its URL and its commit."""
        copy = self.folder / "repository"
        listed = run("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=ROOT)
        for name in filter(lambda name: os.path.lexists(ROOT / name), listed.split("\0")[:-1]):
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name, follow_symlinks=False)
        author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        for command in (["init"], ["add", "."], [*author, "commit", "-m", "Snapshot"]):
            run("git", *command, cwd=copy)
        return copy.as_uri(), run("git", "rev-parse", "HEAD", cwd=copy).strip()

    def assert_pip_installs(self, requirement):
        environment = self.folder / "environment"
        run(sys.executable, "-m", "venv", environment)
        run(environment / "bin/pip", "install", requirement, env=as_user())
        self.assertNotIn("torch", run(environment / "bin/pip", "freeze"))
        shutil.copy(fixture("mlp"), self.folder)
        printed = run(environment / "bin/python", EXAMPLES / "python/run_model.py", cwd=self.folder)
        self.assertIn("(3, 1)", printed)
        self.assertIn("output0", run(environment / "bin/aoti", "run", fixture("mlp"), "--random"))
        with self.assertRaisesRegex(AssertionError, "export needs PyTorch"):
            run(environment / "bin/python", "-c", "import aoti_runner as a; a.export(0, (), 'x')")

    @slow
    def test_pip_installs_the_wheel(self):
        self.assert_pip_installs(distributed("*.whl"))

    @slow
    def test_pip_installs_a_git_url(self):
        self.assert_pip_installs(f"git+{self.snapshot()[0]}")

    @slow
    @needs("apt-get", "dpkg-deb", "g++")
    def test_a_bazel_workspace_builds_with_the_real_rules_cc(self):
        run("apt-get", "download", "bazel-rules-cc", env=as_user(), cwd=self.folder)
        run("dpkg-deb", "-x", *self.folder.glob("*.deb"), self.folder / "debian")
        rules_cc = next((self.folder / "debian").rglob("cc/defs.bzl")).parents[1]
        (rules_cc / "WORKSPACE").touch()

        workspace = shutil.copytree(EXAMPLES / "bazel", self.folder / "workspace")
        remote, commit = self.snapshot()
        text = (workspace / "WORKSPACE").read_text()
        (workspace / "WORKSPACE").write_text(
            text.replace("REMOTE", remote).replace("COMMIT", commit)
        )

        # The pinned Bazel, with the system's compiler, and offline.
        find_tools = f"source {ROOT}/tools/dev/common.sh; env_prefix build"
        tools = Path(run("bash", "-c", find_tools, env=as_user()).strip())
        bazel = [tools / "bin/bazel-real", "--batch", f"--output_user_root={tools}/share/bazel"]
        bazel.append(f"--output_base={self.folder}/output")
        repositories = {"rules_cc": rules_cc}
        repositories |= {
            n: ROOT / "third_party/offline" / n for n in ("bazel_skylib", "rules_python")
        }
        options = [f"--override_repository={name}={path}" for name, path in repositories.items()]
        self.addCleanup(run, "chmod", "-R", "u+w", self.folder)
        printed = run(
            *(*bazel, "run", "--noenable_bzlmod", *options, "//:run_model", "--", fixture("mlp")),
            env=as_user() | {"JAVA_HOME": str(tools / "lib/jvm")},
            cwd=workspace,
        )
        self.assertIn("score: ", printed)
