"""Compares the runtime's operators with PyTorch's, and checks that none is left out."""

import argparse
import functools
import gc
import sys
import warnings

import torch

from tests.operators import coverage_lists, differential, direct, docs, recorder
from tests.operators.differential import Outcome
from tests.operators.entry_points import EntryPoint, entry_points
from tests.operators.isolation import Test, run_isolated
from tests.operators.runtime import Runtime

_PROGRESS_STEP = 100


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev op-test", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="part of an operator's name")
    parser.add_argument("--all", action="store_true", help="use every sample, not a subset")
    parser.add_argument("--show", type=int, default=3, help="failures to print for each operator")
    parser.add_argument("--update-docs", action="store_true", help="rewrite docs/operators.md")
    parser.add_argument("--library", required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.update_docs and options.names:
        parser.error("--update-docs needs every operator; give no names")
    return options


def report(name: str, outcome: Outcome, show: int, verbose: bool) -> None:
    if not (verbose or outcome.failures or outcome.skipped):
        return
    verdict = f"FAIL ({len(outcome.failures)})" if outcome.failures else "ok"
    counts = f": {outcome.compared.total()} compared, {outcome.refused} refused"
    print(f"{verdict} {name}{counts if outcome.compared else ''}")
    if outcome.skipped:
        counts = ", ".join(f"{count} {dtype}" for dtype, count in sorted(outcome.skipped.items()))
        print(f"    skipped {counts} ({outcome.skip_reason})")
    # Neighbours tend to fail alike.
    for failure in outcome.failures[:: max(1, len(outcome.failures) // max(1, show))][:show]:
        print(f"    {failure}")
    sys.stdout.flush()


def check_docs(compared: dict[EntryPoint, Outcome], update: bool) -> Outcome:
    text = docs.render({entry: outcome.compared for entry, outcome in compared.items()})
    if update:
        docs.PATH.write_text(text)
    if docs.PATH.read_text() == text:
        return Outcome()
    return Outcome(failures=["it is out of date; run ./dev op-test --update-docs"])


def main() -> int:
    options = parse_arguments()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)  # OpenMP's threads would not survive a fork.
    runtime = Runtime(options.library)
    tested_elsewhere = {x.pattern for x in coverage_lists.listings() if not x.absent}
    entries = [entry for entry in entry_points(runtime) if entry.name not in tested_elsewhere]
    if options.names:
        for name in options.names:
            if not any(name in entry.name for entry in entries):
                print(f"no operator's name contains '{name}'")
        entries = [x for x in entries if any(name in x.name for name in options.names)]

    recorder.prepare(recorder.name_of(entry.reference) for entry in entries)
    gc.freeze()
    tests: list[tuple[str, Test]] = [
        (x.name, functools.partial(differential.run, runtime, x, options.all)) for x in entries
    ]
    if not options.names:
        tests.append(("direct tests", lambda _: Outcome(failures=direct.failures(runtime))))
    outcomes = {}
    for name, outcome in run_isolated(tests):
        report(name, outcome, options.show, verbose=bool(options.names))
        outcomes[name] = outcome
        if len(outcomes) % _PROGRESS_STEP == 0:
            print(f"[{len(outcomes)}/{len(tests)}] operators", file=sys.stderr, flush=True)

    if not options.names:
        problems = coverage_lists.problems(runtime.names, [entry.name for entry in entries])
        for name, outcome in (
            ("coverage", Outcome(failures=list(problems))),
            (
                docs.PATH.name,
                check_docs({x: outcomes[x.name] for x in entries}, options.update_docs),
            ),
        ):
            report(name, outcome, show=len(outcome.failures), verbose=False)
            outcomes[name] = outcome

    gc.unfreeze()  # Or PyTorch's extensions report leaks at exit.
    compared = sum(outcome.compared.total() for outcome in outcomes.values())
    skipped = sum(outcome.skipped.total() for outcome in outcomes.values())
    print(f"{len(entries)} operators: {compared} samples compared, {skipped} skipped")
    failed = sum(bool(outcome.failures) for outcome in outcomes.values())
    print(f"{len(outcomes) - failed} passed, {failed} failed")
    return 1 if failed or not outcomes else 0


if __name__ == "__main__":
    sys.exit(main())
