"""Builds the program of examples/chat, as its guide says."""

import subprocess
import sys
from pathlib import Path

from tests.fixtures import overlay

FOLDER = Path(__file__).resolve().parents[1] / "examples/chat"
_TOKENIZERS = "pytorch-tokenizers"


def build(prefix: Path, work: Path) -> Path:
    """Links it to the runtime at `prefix`. What an earlier call left in `work` is used again."""

    def run(*command: str | Path) -> None:
        subprocess.run(command, check=True, cwd=work, stdout=subprocess.DEVNULL)

    work.mkdir(parents=True, exist_ok=True)
    archive = work / "pytorch_tokenizers-1.0.1.tar.gz"
    if not archive.exists():
        pip = sys.executable, "-m", "pip", "download", "--no-deps", f"--no-binary={_TOKENIZERS}"
        run(*pip, f"{_TOKENIZERS}==1.0.1")
    cmake = overlay.install("cmake==4.5.2") / "cmake/data/bin/cmake"
    options = f"-DTOKENIZERS_ARCHIVE={archive}", f"-Daoti_DIR={prefix.resolve()}/lib/cmake/aoti"
    run(cmake, "-S", FOLDER, "-B", "build", "-Wno-dev", "-Wno-deprecated", *options)
    run(cmake, "--build", "build", "--target", "chat", "--parallel", "2")
    return work / "build/chat"
