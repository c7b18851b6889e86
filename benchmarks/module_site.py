"""The Python module over an installed tree, without building a wheel."""

import shutil
from pathlib import Path

from benchmarks.runtimes import ROOT


def make(prefix: Path, site: Path) -> Path:
    """Returns `site`, which then holds aoti_runner."""
    module = site / "aoti_runner"
    shutil.rmtree(module, ignore_errors=True)
    shutil.copytree(ROOT / "python/aoti_runner", module)
    (module / "prefix").symlink_to(prefix.resolve())
    return site
