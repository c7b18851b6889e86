"""Times each operator beside PyTorch's, in turn, and lists those that take much longer."""

import argparse
import math
import os
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

import torch

from tests.operators import recorder
from tests.operators.calls import Call, leaves
from tests.operators.entry_points import EntryPoint, Invocation, entry_points
from tests.operators.runtime import CallError, Runtime
from tests.operators.speed.workloads import realistic_call

_ROUNDS = 5
_SECONDS_FOR_EACH = 0.3
_SHORTEST_SECONDS = 40e-6  # Below this, the time is that of calling through Python.
# The oneDNN operators are timed in whole models, by ./dev bench.
_NAMESPACES = ("aten::", "prims::", "torch_nn::")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev op-speed", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="part of an operator's name")
    parser.add_argument("--over", type=float, default=4, help="list ratios above this (default 4)")
    parser.add_argument("--dtype", default="float32", help="of the first tensor")
    parser.add_argument("--library", required=True, help=argparse.SUPPRESS)
    return parser.parse_args()


def best_times(*functions: Callable[[], Any]) -> list[float]:
    best = [math.inf] * len(functions)
    deadline = time.perf_counter() + _SECONDS_FOR_EACH
    for done in range(_ROUNDS):
        for index, function in enumerate(functions):
            start = time.perf_counter()
            function()
            best[index] = min(best[index], time.perf_counter() - start)
        if done > 0 and time.perf_counter() > deadline:
            break
    return best


def time_call(runtime: Runtime, entry: EntryPoint, call: Call) -> list[float]:
    """Our time and PyTorch's, in seconds."""
    count = sum(x.is_out for x in entry.op._schema.arguments)
    outs = list(leaves([call.apply(entry.reference)]))[:count]
    with Invocation(runtime, entry, reads_results=False) as invocation:
        return best_times(lambda: invocation.run(call, outs), lambda: call.apply(entry.reference))


def main() -> int:
    options = parse_arguments()
    warnings.simplefilter("ignore")
    runtime = Runtime(options.library)
    entries = {
        x.op_name: x
        for x in entry_points(runtime)
        if x.op_name.startswith(_NAMESPACES)
        and any(name in x.op_name for name in options.names or [""])
    }
    recorder.prepare(recorder.name_of(x.reference) for x in entries.values())
    torch.set_num_threads(len(os.sched_getaffinity(0)))
    ratios, instant, untimed = [], 0, []
    for name, entry in sorted(entries.items()):
        call = realistic_call(entry.reference, getattr(torch, options.dtype))
        try:
            times = call and time_call(runtime, entry, call)
        except CallError:
            times = None
        if not times:
            untimed.append(name)
        elif times[1] < _SHORTEST_SECONDS and times[0] < options.over * _SHORTEST_SECONDS:
            instant += 1
        else:
            ratios.append(times[0] / times[1])
            if ratios[-1] > options.over:
                print(f"{ratios[-1]:5.1f}x {times[0] * 1e3:8.2f} ms {name}: {call}", flush=True)
    slow = sum(ratio > options.over for ratio in ratios)
    median = statistics.median(ratios or [0])
    print(f"{len(ratios)} operators timed: the median takes {median:.2f}x PyTorch's time")
    print(f"{slow} take over {options.over:g}x, and {instant} more take no measurable time")
    print(f"{len(untimed)} have no call of a realistic size: {' '.join(untimed)}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
