"""Times `aoti check` as a whole process, in turn with a plain read of the same package."""

import subprocess
import time
from pathlib import Path
from statistics import median

FIXTURE = "large_package"


def _milliseconds(command: list[str | Path]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return (time.perf_counter() - start) * 1000


def measure(aoti: Path, package: Path, rounds: int) -> str:
    """Returns a line of figures. An untimed first round brings the file into the page cache."""
    times = [
        (_milliseconds([aoti, "check", package]), _milliseconds(["cat", package]))
        for _ in range(rounds + 1)
    ]
    checks, reads = zip(*times[1:], strict=True)
    return (
        f"aoti check of {package.stat().st_size / 1e6:.0f} MB: {median(checks):.1f} ms "
        f"({min(checks):.1f} to {max(checks):.1f}); cat of the same file: {median(reads):.1f} ms"
    )
