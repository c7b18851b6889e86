"""Runs on_cluster.py where it can reach nothing but itself."""

import fcntl
import os
import sys
from pathlib import Path

from tests.package.support import FolderTest, as_user, distributed, needs, run, slow, with_module

_PINS = ("ray==2.61.0", "safetensors")
_QUIET = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_DATA_DISABLE_PROGRESS_BARS": "1"}


def _python_with_ray():
    """A cached environment with what the wheel's extra needs, and without PyTorch."""
    folder = Path(os.environ["AOTI_CACHE_DIR"], _PINS[0].replace("==", "-"))
    with Path(f"{folder}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "complete").exists():
            run(sys.executable, "-m", "venv", "--clear", folder)
            run(
                folder / "bin/pip", "install", f"{distributed('*.whl')}[ray]", *_PINS, env=as_user()
            )
            run(folder / "bin/pip", "uninstall", "--yes", "aoti-runner")
            (folder / "complete").touch()
    return folder / "bin/python"


@slow
@needs("unshare", "ip")
class RayTest(FolderTest):
    def test_on_two_nodes(self):
        # With a process namespace too, no part of the cluster can outlive the test.
        isolated = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--mount-proc"]
        tests = [_python_with_ray(), "-m", "unittest", "tests.package.on_cluster"]
        # Without this file Ray asks the clouds' metadata servers where it is, statistics or not.
        (self.folder / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        environment = with_module(**_QUIET, HOME=str(self.folder), RAY_TMPDIR=str(self.folder))
        environment = {k: v for k, v in environment.items() if not k.lower().endswith("_proxy")}
        with_loopback = ["sh", "-c", 'ip link set lo up && "$@"', ""]
        run(*isolated, *with_loopback, *tests, env=environment, cwd=self.folder)
