"""Runs a folder's unittest files, or the tests named as "module_test.CallTest", and counts them."""

import os
import sys
import unittest
from pathlib import Path


def main() -> int:
    # Ahead of the checkout, where aoti_runner is the C++ source.
    sys.path.insert(0, os.environ["AOTI_SITE"])
    folder = Path(sys.argv[1])
    names = sys.argv[2:] or sorted(file.stem for file in folder.glob("*_test.py"))
    modules = [".".join([*folder.parts, name]) for name in names]
    suite = unittest.defaultTestLoader.loadTestsFromNames(modules)
    result = unittest.TextTestRunner(durations=5).run(suite)
    failed = len(result.failures) + len(result.errors)
    if result.skipped:
        print(f"{len(result.skipped)} skipped: {sorted({why for _, why in result.skipped})}")
    print(f"{max(result.testsRun - failed - len(result.skipped), 0)} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
