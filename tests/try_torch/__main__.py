"""Reports what the PyTorch that runs this has that is new to the runtime. See `./dev try-torch`."""

import argparse
import json
import subprocess
import sys
import textwrap
from pathlib import Path

import torch

from tests.try_torch import changes, facts, probes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--aoti", type=Path, required=True, help="the command line tool")
    parser.add_argument("--out", type=Path, required=True, help="a folder for the fixtures")
    parser.add_argument("--known", type=Path, required=True, help="the default PyTorch's facts")
    parser.add_argument("--record", action="store_true", help="only write this one's to --known")
    options = parser.parse_args()

    manifest = json.loads(subprocess.check_output([options.aoti, "abi", "dump"]))
    compiled = probes.compile_all(options.out)
    found = facts.collect(list(manifest["ops"]), [probe for probe in compiled.values() if probe])
    if options.record:
        options.known.write_text(json.dumps(found))
        return 0

    supported = {*manifest["shim_functions"], *manifest["ops"]}
    report = changes.news(json.loads(options.known.read_text()), found, supported)
    failures = {
        name: probe.failure(options.aoti) if probe else "this PyTorch could not compile it"
        for name, probe in compiled.items()
    }
    report["Generated code"] = [f"{name}: {why}" for name, why in failures.items() if why]

    print(f"PyTorch {torch.__version__}")
    for subject, lines in report.items():
        print(f"{subject}:{'' if lines else ' nothing new'}")
        for line in lines:
            print(textwrap.indent(line, "  "))
    return 1 if any(report.values()) else 0


if __name__ == "__main__":
    sys.exit(main())
