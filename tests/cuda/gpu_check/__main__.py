"""Checks the runtime on a GPU, in steps: an MLP, our kernels, real models, and speed.

Each step has a process of its own, and writes its result as it ends. Running this again goes on
with the steps that have not passed. A wrong answer or an error fails a step; a time does not.
"""

import argparse
import fnmatch
import hashlib
import json
import os
import sys
import tempfile
from pathlib import Path

import torch

from . import environment, models
from .isolation import perform
from .steps import Setting, steps
from .subject import PREFIX


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    parser.add_argument("steps", nargs="*", metavar="STEP", help="such as kernels, or speed/bert")
    parser.add_argument("--list", action="store_true", help="print the steps' names")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda", help="cpu rehearses")
    parser.add_argument("--small", action="store_true", help="small models, and few timed runs")
    parser.add_argument("--again", action="store_true", help="repeat steps that have passed")
    parser.add_argument(
        "--results", type=Path, metavar="DIR", help="gets a JSON file for each step"
    )
    options = parser.parse_args()
    names = list(steps(options.device))
    chosen = {x: fnmatch.filter([f"{name}/" for name in names], f"{x}/*") for x in options.steps}
    if unknown := [x for x, matches in chosen.items() if not matches]:
        parser.error(f"there is no step {unknown[0]}; see --list")
    options.steps = [x for x in names if not chosen or any(f"{x}/" in y for y in chosen.values())]
    return options


def main() -> int:
    options = parse_arguments()
    if options.list:
        print(*options.steps, sep="\n")
        return 0
    if options.device == "cuda" and not torch.cuda.is_available():
        print("PyTorch finds no GPU, so nothing was checked. --device=cpu rehearses the script.")
        return 2

    # Compiled models outlast a new build of the runtime; results do not.
    kind = f"{options.device}-{torch.__version__}{'-small' if options.small else ''}"
    recipe = hashlib.sha256(Path(models.__file__).read_bytes()).hexdigest()[:8]
    work = Path(
        os.environ.get("AOTI_CACHE_DIR", tempfile.gettempdir()),
        f"gpu-check-{os.getuid()}",
        f"{kind}-{recipe}",
    )
    work.mkdir(parents=True, exist_ok=True)
    machine = "the CPU"
    if options.device == "cuda":
        environment.prepare(work)
        machine = torch.cuda.get_device_name()
    conditions = {
        "machine": machine,
        "kind": kind,
        "bundle": (PREFIX.parents[1] / "stamp").read_text(),
    }
    results = options.results or work / "results"
    results.mkdir(parents=True, exist_ok=True)
    print(
        f"On {machine}, with PyTorch {torch.__version__} and without TF32. Results go to {results}",
        flush=True,
    )

    failed = 0
    for name in options.steps:
        kept, shown = (
            folder / f"{name.replace('/', '.')}.json" for folder in (work / "results", results)
        )
        kept.parent.mkdir(exist_ok=True)
        result = json.loads(kept.read_text()) if kept.exists() and not options.again else {}
        is_known = result.get("passed") and conditions.items() <= result.items()
        if not is_known:
            result = (
                perform(name, Setting(options.device, options.small, work), work / "record.json")
                | conditions
            )
        for path in (kept, shown):
            path.write_text(json.dumps(result, indent=2))
        failed += not result["passed"]
        when = "earlier" if is_known else f"{result['seconds']:.0f} s"
        print(
            f"{'ok' if result['passed'] else 'FAILED'} {name} ({when}) {result.get('summary', '')}",
            flush=True,
        )
    print(f"{len(options.steps) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
