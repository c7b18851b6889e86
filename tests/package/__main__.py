"""Runs the tests, or those that are named as "module_test.CallTest", and counts them."""

import os
import sys
import unittest
from pathlib import Path


def main() -> int:
    sys.path.insert(0, os.environ["AOTI_SITE"])
    names = sys.argv[1:] or sorted(file.stem for file in Path(__file__).parent.glob("*_test.py"))
    suite = unittest.defaultTestLoader.loadTestsFromNames([f"tests.package.{n}" for n in names])
    result = unittest.TextTestRunner(durations=5).run(suite)
    failed = len(result.failures) + len(result.errors)
    if result.skipped:
        print(f"{len(result.skipped)} skipped: {sorted({why for _, why in result.skipped})}")
    print(f"{max(result.testsRun - failed - len(result.skipped), 0)} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
