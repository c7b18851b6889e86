"""Puts what `./dev install` gives into the wheel, as aoti_runner/prefix."""

import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ROOT = Path(__file__).resolve().parents[1]


def read_version() -> str:
    header = (ROOT / "include/aoti/c/error.h").read_text()
    return ".".join(re.findall(r"#define AOTI_VERSION_M(?:AJ|IN)OR (\d+)", header))


class PrefixHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise RuntimeError("aoti-runner cannot be installed as editable; leave out -e")
        self._scratch = tempfile.TemporaryDirectory()
        prefix = Path(os.environ.get("AOTI_PREFIX") or self._scratch.name)
        if not os.environ.get("AOTI_PREFIX"):
            subprocess.run([ROOT / "dev", "install", "--tidy", prefix], check=True)

        # The compiled part keeps to Python's limited API.
        build_data["tag"] = "cp310-abi3-manylinux_2_28_x86_64"
        build_data["pure_python"] = False
        for file in sorted(prefix.rglob("*")):
            if file.is_file() and not file.is_symlink():  # A wheel holds no links.
                place = f"aoti_runner/prefix/{file.relative_to(prefix)}"
                build_data["force_include"][str(file)] = place
        script = Path(self._scratch.name, "libaoti.ld")  # So that -laoti works all the same.
        script.write_text("INPUT(libaoti.so.1)\n")
        build_data["force_include"][str(script)] = "aoti_runner/prefix/lib/libaoti.so"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
