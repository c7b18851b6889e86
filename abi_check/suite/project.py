"""What the suite checks, and the tools that it checks with."""

import hashlib
import os
import subprocess
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

SUITE = Path(__file__).parent
WARNINGS = ("-Wall", "-Wextra", "-Wpedantic", "-Werror")

type Argument = str | Path
# A check returns its problems.
type Check = Callable[[Project], list[str]]


class ToolError(Exception):
    """A tool failed. The message is what it printed."""


def run(*command: Argument, text: str = "") -> str:
    """Runs a tool with `text` as its input, and returns its output."""
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        output = (done.stderr + done.stdout).strip()
        raise ToolError(output or f"{command[0]} ended with status {done.returncode}")
    return done.stdout


@dataclass(frozen=True)
class Project:
    root: Path  # The sources.
    prefix: Path  # An install tree that was built from them.
    build_env: Path
    lint_env: Path
    torch_env: Path
    fixtures: Path
    cache: Path

    @classmethod
    def from_environment(cls) -> "Project":
        """Reads the variables that tools/dev/abi-check.sh sets."""
        names = ("ROOT", "PREFIX", "BUILD_ENV", "LINT_ENV", "TORCH_ENV", "FIXTURES", "CACHE")
        return cls(*(Path(os.environ[f"AOTI_ABI_{name}"]) for name in names))

    @property
    def include(self) -> Path:
        return self.root / "include"

    @property
    def baseline(self) -> Path:
        return self.root / "abi_check/baseline"

    @property
    def library(self) -> Path:
        return self.prefix / "lib/libaoti.so.1"

    @property
    def dlpack(self) -> Path:
        return self.prefix / "include/dlpack"

    @property
    def includes(self) -> list[Argument]:
        """Options that find the source tree's headers first, and DLPack's in the install tree."""
        return ["-I", self.include, "-isystem", self.dlpack.parent]

    @property
    def clang(self) -> list[Argument]:
        sysroot = self.build_env / "x86_64-conda-linux-gnu/sysroot"
        return [self.lint_env / "bin/clang-22", "--no-default-config", f"--sysroot={sysroot}"]

    def gnu(self, tool: str) -> Path:
        return self.build_env / f"bin/x86_64-conda-linux-gnu-{tool}"

    def tool(self, name: str) -> Path:
        return self.build_env / "bin" / name

    def compile(self, *command: Argument, reads: Iterable[Path], text: str = "") -> Path:
        """Returns a compiler's output file, which is reused until the command or `reads` change."""
        digest = hashlib.sha256(repr((command, text)).encode())
        for path in sorted(reads):
            digest.update(bytes(path) + b"\0" + path.read_bytes())
        output = self.cache / digest.hexdigest()[:32]
        if not output.exists():
            self.cache.mkdir(parents=True, exist_ok=True)
            partial = output.with_suffix(f".{threading.get_native_id()}")
            run(*command, "-o", partial, text=text)
            partial.touch()  # A syntax check writes nothing.
            partial.rename(output)
        return output


def headers_in(*folders: Path) -> list[Path]:
    return sorted(path for folder in folders for path in folder.rglob("*.h"))
