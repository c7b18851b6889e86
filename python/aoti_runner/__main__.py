"""The `aoti` command, which is a native program."""

import os
import sys

from ._abi import PREFIX


def main() -> None:
    os.execv(PREFIX / "bin/aoti", ["aoti", *sys.argv[1:]])


if __name__ == "__main__":
    main()
